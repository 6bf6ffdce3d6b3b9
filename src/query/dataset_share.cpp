#include "query/dataset_share.h"

namespace skimdex::query {

std::vector<std::uint64_t> file_starts(const tag_index::Snapshot& snapshot) {
  std::vector<std::uint64_t> starts{0};
  for (std::uint64_t number = 0; number < snapshot.manifest().file_numbers; ++number) {
    starts.push_back(starts.back() + snapshot.file(number).entries());
  }
  return starts;
}

bool touches(const DatasetShare& share, std::span<const std::uint64_t> file_starts, std::uint64_t number) {
  return (number >= share.files.begin && number < share.files.end) ||
         std::max(file_starts[number], share.events.begin) < std::min(file_starts[number + 1], share.events.end);
}

bool divides_files(const tag_index::Snapshot& snapshot, Shard shard) {
  return shard.count > std::max<std::uint64_t>(snapshot.manifest().files, 1);
}

DatasetShare share_of_shard(const tag_index::Snapshot& snapshot, Shard shard) {
  if (shard.count == 0) fail(ErrorCode::kBadRequest, "there must be at least one shard");
  if (shard.index >= shard.count) {
    fail(ErrorCode::kBadRequest, "shards count from 0, so {} of them are 0/{} to {}/{}", shard.count, shard.count,
         shard.count - 1, shard.count);
  }
  const std::uint64_t files = snapshot.manifest().file_numbers;
  if (shard.count == 1) return {{0, snapshot.events()}, {0, files}};
  const std::vector<std::uint64_t> starts = file_starts(snapshot);
  // Returns the first event and the first file of a shard.
  const auto start_of = [&](std::uint64_t index) -> std::pair<std::uint64_t, std::uint64_t> {
    if (index == shard.count) return {starts.back(), files};
    auto event = static_cast<std::uint64_t>(static_cast<__uint128_t>(starts.back()) * index / shard.count);
    if (!divides_files(snapshot, shard) && event > 0) {
      const auto next = std::ranges::lower_bound(starts, event);
      event = *next - event <= event - next[-1] ? *next : next[-1];
    }
    return {event, std::ranges::lower_bound(starts, event) - starts.begin()};
  };
  const auto [begin, first_file] = start_of(shard.index);
  const auto [end, end_file] = start_of(shard.index + 1);
  return {{begin, end}, {first_file, end_file}};
}

}  // namespace skimdex::query
