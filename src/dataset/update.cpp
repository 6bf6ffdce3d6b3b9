#include "dataset/update.h"

#include <unordered_map>

namespace skimdex {

void Update::add(IndexReply&& reply) {
  std::ranges::move(reply.files, std::back_inserter(files));
  for (NamedSchema& named : reply.schemas) schemas.try_emplace(named.digest, std::move(named.schema));
  for (SegmentInfo& segment : reply.segments) segments[segment.name] = segment;
  for (Failure& failure : reply.failures) failures[failure.address] = std::move(failure.cause);
}

void Update::note_failure(Inventory& inventory, const std::string& address, const std::string& cause) const {
  const auto given = labels.find(address);
  inventory.failures[address] = {address, cause, given == labels.end() ? Labels() : given->second};
}

Update::Outcome Update::apply(Inventory& inventory) const {
  if (inventory.settings != old_settings && inventory.settings != settings) throw SettingsChanged();
  inventory.settings = settings;
  inventory.schemas.insert(schemas.begin(), schemas.end());
  inventory.segments.insert(segments.begin(), segments.end());
  for (const std::string& address : tried) inventory.failures.erase(address);
  for (const auto& [address, cause] : failures) note_failure(inventory, address, cause);

  std::unordered_map<std::string, std::size_t> by_address;
  std::unordered_map<std::string, std::size_t> by_identity;
  const auto enter = [&](std::size_t number) {
    by_address[inventory.files[number].source.address] = number;
    by_identity[inventory.files[number].identity] = number;
  };
  const auto vacate = [&](std::size_t number) {
    by_address.erase(inventory.files[number].source.address);
    by_identity.erase(inventory.files[number].identity);
    inventory.files[number] = {};
  };
  for (std::size_t number = 0; number < inventory.files.size(); ++number) enter(number);

  Outcome outcome;
  for (const FileRecord& file : files) {
    const std::string& address = file.source.address;
    if (!by_address.contains(address) && known.contains({address, file.identity})) continue;
    std::optional<std::size_t> number;
    Labels given_labels;
    if (const auto same_place = by_address.find(address); same_place != by_address.end()) {
      number = same_place->second;
      given_labels = inventory.files[*number].given_labels;
      vacate(*number);
    }
    if (const auto twin = by_identity.find(file.identity); twin != by_identity.end()) {
      const SourceRef other = inventory.files[twin->second].source;
      if (const SourceState state = state_of(other);
          state == SourceState::kUnchanged || state == SourceState::kUnreachable) {
        outcome.notices.push_back(
            fmt::format("{} is the same file as {}, and is indexed once", address, other.address));
        continue;
      }
      outcome.notices.push_back(fmt::format("{} has moved to {}", other.address, address));
      inventory.failures.erase(other.address);
      number = number.value_or(twin->second);
      given_labels = inventory.files[twin->second].given_labels;
      vacate(std::size_t{twin->second});
    }
    if (!number) {
      number = inventory.files.size();
      inventory.files.emplace_back();
    }
    inventory.files[*number] = file;
    inventory.files[*number].given_labels = std::move(given_labels);
    enter(*number);
    ++outcome.files_taken;
    if (!file.tree)
      outcome.notices.push_back(fmt::format("{} has no tree {}, so it adds no events", address, settings.tree));
  }
  for (FileRecord& file : inventory.files) {
    const auto changes = labels.find(file.source.address);
    if (changes != labels.end()) file.given_labels = changed(std::move(file.given_labels), changes->second);
  }
  return outcome;
}

}  // namespace skimdex
