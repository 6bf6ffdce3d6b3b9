#include "ingest/update.h"

#include <unordered_map>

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
  inventory.segments.insert(segments.begin(), segments.end());
  for (const std::string& address : tried) inventory.failures.erase(address);
  for (const auto& [address, cause] : failures) note_failure(inventory, address, cause);

  std::unordered_map<std::string, std::size_t> by_address;
  std::unordered_map<std::string, std::set<std::size_t>> by_identity;
  const auto enter = [&](std::size_t number) {
    const SourceRef& source = inventory.files[number].source;
    by_address[source.address] = number;
    by_identity[source.identity].insert(number);
  };
  const auto vacate = [&](std::size_t number) {
    const SourceRef& source = inventory.files[number].source;
    by_address.erase(source.address);
    by_identity[source.identity].erase(number);
    inventory.files[number] = {};
  };
  const auto duplicate_of = [&](const SourceRef& source) -> std::optional<std::size_t> {
    for (const std::size_t number : by_identity[source.identity]) {
      SourceRef other = inventory.files[number].source;
      if (contents.contains(other.address)) other.content = contents.at(other.address);
      if (source.may_be_copy_of(other)) return number;
    }
    return std::nullopt;
  };
  for (std::size_t number = 0; number < inventory.files.size(); ++number) enter(number);

  Outcome outcome;
  for (const tag_index::FileRecord& file : files) {
    const std::string& address = file.source.address;
    if (!by_address.contains(address) && known.contains({address, file.source.identity})) continue;
    std::optional<std::size_t> number;
    Labels given_labels;
    if (const auto same_place = by_address.find(address); same_place != by_address.end()) {
      number = same_place->second;
      given_labels = inventory.files[*number].given_labels;
      if (const SourceRef& old = inventory.files[*number].source;
          old.stamp == file.source.stamp && !old.may_be_copy_of(file.source)) {
        outcome.notices.push_back(fmt::format(
            "warning: {} has its old size and time, but other bytes, and was indexed anew. If it is damaged, restore "
            "it and index again",
            address));
      }
      vacate(*number);
    }
    if (const std::optional<std::size_t> duplicate = duplicate_of(file.source)) {
      const SourceRef other = inventory.files[*duplicate].source;
      if (const sources::SourceState state = sources::SourceCheck(UINT64_MAX).state_of(other);
          state == sources::SourceState::kUnchanged || state == sources::SourceState::kUnreachable) {
        outcome.notices.push_back(
            fmt::format("{} is the same file as {}, and is indexed once", address, other.address));
        continue;
      }
      outcome.notices.push_back(fmt::format("{} has moved to {}", other.address, address));
      inventory.failures.erase(other.address);
      number = number.value_or(*duplicate);
      given_labels = inventory.files[*duplicate].given_labels;
      vacate(*duplicate);
    }
    if (!number) {
      number = inventory.files.size();
      inventory.files.emplace_back();
    }
    inventory.files[*number] = file;
    inventory.files[*number].given_labels = std::move(given_labels);
    enter(*number);
    ++outcome.files_added;
    if (file.source.is_recovered) {
      outcome.notices.push_back(fmt::format("warning: {} is unfinished; recovered {} of it, and labelled it `{}`",
                                            address, counted(file.entries(), "event"), expr::kRecoveredLabel));
    }
    if (!file.tree)
      outcome.notices.push_back(fmt::format("{} has no tree {}, so it adds no events", address, settings.tree));
  }
  for (tag_index::FileRecord& file : inventory.files) {
    const auto changes = labels.find(file.source.address);
    if (changes != labels.end()) file.given_labels = expr::with_changes(std::move(file.given_labels), changes->second);
  }
  return outcome;
}

}  // namespace skimdex::ingest
