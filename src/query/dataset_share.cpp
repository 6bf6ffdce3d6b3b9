#include "query/dataset_share.h"

namespace skimdex::query {
namespace {

std::uint64_t fraction_of(std::uint64_t whole, std::uint64_t index, std::uint64_t count) {
  return static_cast<std::uint64_t>(static_cast<__uint128_t>(whole) * index / count);
}

/// Returns the nearest position at which a file starts or ends.
std::uint64_t nearest_file_start(const tag_index::Snapshot& snapshot, std::uint64_t position) {
  if (position == 0) return 0;
  const EventRange file = snapshot.file_at(position - 1).second;
  return file.end - position <= position - file.begin ? file.end : file.begin;
}

}  // namespace

EntryRange DatasetShare::files_touched(const tag_index::Snapshot& snapshot) const {
  if (events.begin >= std::min(events.end, snapshot.events())) return files;
  return {std::min(files.begin, snapshot.file_at(events.begin).first),
          std::max(files.end, snapshot.first_file_from(std::min(events.end, snapshot.events())))};
}

bool divides_files(const tag_index::Snapshot& snapshot, EventRange events) {
  return std::ranges::any_of(std::array{events.begin, events.end}, [&](std::uint64_t position) {
    return position < snapshot.events() && nearest_file_start(snapshot, position) != position;
  });
}

DatasetShare share_of_shard(const tag_index::Snapshot& snapshot, Shard shard) {
  if (shard.count == 0) fail(ErrorCode::kBadRequest, "there must be at least one shard");
  if (shard.index >= shard.count) {
    fail(ErrorCode::kBadRequest, "shards count from 0, so {} of them are 0/{} to {}/{}", shard.count, shard.count,
         shard.count - 1, shard.count);
  }
  // Returns the first event and the first file of a shard.
  const auto start_of = [&](std::uint64_t index) -> std::pair<std::uint64_t, std::uint64_t> {
    if (index == shard.count) return {snapshot.events(), snapshot.manifest().file_numbers};
    std::uint64_t event = fraction_of(snapshot.events(), index, shard.count);
    if (shard.count <= snapshot.manifest().files) event = nearest_file_start(snapshot, event);
    return {event, snapshot.first_file_from(event)};
  };
  const auto [begin, first_file] = start_of(shard.index);
  const auto [end, end_file] = start_of(shard.index + 1);
  return {{begin, end}, {first_file, end_file}};
}

std::vector<DatasetShare> divide_share(const tag_index::Snapshot& snapshot, const DatasetShare& whole,
                                       std::uint64_t count) {
  std::vector<DatasetShare> shares{whole};
  for (std::uint64_t i = 1; i < count; ++i) {
    const std::uint64_t event =
        nearest_file_start(snapshot, whole.events.begin + fraction_of(whole.events.end - whole.events.begin, i, count));
    if (event <= shares.back().events.begin || event >= whole.events.end) continue;
    shares.back().events.end = event;
    shares.back().files.end = snapshot.first_file_from(event);
    shares.push_back({{event, whole.events.end}, {shares.back().files.end, whole.files.end}});
  }
  return shares;
}

}  // namespace skimdex::query
