#include "ingest/update.h"

#include "base/text.h"
#include "sources/source_check.h"

namespace skimdex::ingest {

void IndexUpdate::add(tasks::IndexReply&& reply) {
  std::ranges::move(reply.files, std::back_inserter(files));
  for (tasks::NamedSchema& named : reply.schemas) schemas.try_emplace(named.digest, std::move(named.schema));
  for (tag_index::SegmentInfo& segment : reply.segments) segments[segment.name] = segment;
  for (tag_index::Failure& failure : reply.failures) failures[failure.address] = std::move(failure.cause);
}

void IndexUpdate::note_failure(tag_index::Inventory& inventory, const std::string& address,
                               const std::string& cause) const {
  const auto given = labels.find(address);
  inventory.failures[address] = {address, cause, given == labels.end() ? Labels() : given->second};
}

IndexUpdate::Outcome IndexUpdate::apply(tag_index::Inventory& inventory) const {
  if (inventory.settings != old_settings && inventory.settings != settings) throw SettingsChanged();
  inventory.settings = settings;
  inventory.schemas.insert(schemas.begin(), schemas.end());
  inventory.new_segments.insert(segments.begin(), segments.end());
  for (const std::string& address : tried) inventory.failures.erase(address);
  for (const auto& [address, cause] : failures) note_failure(inventory, address, cause);

  const auto duplicate_of = [&](const SourceRef& source) -> std::optional<std::uint64_t> {
    for (const std::uint64_t number : inventory.find_identity(source.identity)) {
      SourceRef other = inventory.file(number).source;
      if (contents.contains(other.address)) other.content = contents.at(other.address);
      if (source.may_be_copy_of(other)) return number;
    }
    return std::nullopt;
  };

  Outcome outcome;
  for (const tag_index::FileRecord& file : files) {
    const std::string& address = file.source.address;
    std::optional<std::uint64_t> number = inventory.find(address);
    if (!number && known.contains({address, file.source.identity})) continue;
    tag_index::FileRecord labelled = file;
    labelled.given_labels.clear();
    if (number) {
      const tag_index::FileRecord old = inventory.file(*number);
      labelled.given_labels = old.given_labels;
      if (old.source.stamp == file.source.stamp && !old.source.may_be_copy_of(file.source)) {
        outcome.notices.push_back(fmt::format(
            "warning: {} has its old size and time, but other bytes, and was indexed anew. If it is damaged, restore "
            "it and index again",
            address));
      }
      inventory.set_file(*number, {});
    }
    if (const std::optional<std::uint64_t> duplicate = duplicate_of(file.source)) {
      const SourceRef other = inventory.file(*duplicate).source;
      if (const sources::SourceState state = sources::SourceCheck(UINT64_MAX).state_of(other);
          state == sources::SourceState::kUnchanged || state == sources::SourceState::kUnreachable) {
        outcome.notices.push_back(
            fmt::format("{} is the same file as {}, and is indexed once", address, other.address));
        continue;
      }
      outcome.notices.push_back(fmt::format("{} has moved to {}", other.address, address));
      inventory.failures.erase(other.address);
      number = number.value_or(*duplicate);
      labelled.given_labels = inventory.file(*duplicate).given_labels;
      inventory.set_file(*duplicate, {});
    }
    inventory.set_file(number.value_or(inventory.file_numbers()), std::move(labelled));
    ++outcome.files_added;
    if (file.source.is_recovered) {
      outcome.notices.push_back(fmt::format("warning: {} is unfinished; recovered {} of it, and labelled it `{}`",
                                            address, counted(file.entries(), "event"), expr::kRecoveredLabel));
    }
    if (!file.tree)
      outcome.notices.push_back(fmt::format("{} has no tree {}, so it adds no events", address, settings.tree));
  }
  for (const auto& [address, changes] : labels) {
    const std::optional<std::uint64_t> number = inventory.find(address);
    if (!number) continue;
    tag_index::FileRecord file = inventory.file(*number);
    const Labels before = file.given_labels;
    file.given_labels = expr::with_changes(before, changes);
    if (file.given_labels != before) inventory.set_file(*number, std::move(file));
  }
  return outcome;
}

}  // namespace skimdex::ingest
