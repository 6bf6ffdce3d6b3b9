#include "logs/sorted_sums.h"

#include <algorithm>
#include <queue>

namespace skimdex::logs {
namespace {

constexpr std::size_t kMaxSumBytes = 64 << 20;
constexpr std::size_t kKeysInRecord = 1000;

struct SumRun {
  RecordReader* reader = nullptr;
  KeyedCounts piece;
  std::size_t at = 0;

  /// Loads the next piece if this one is used up. Returns false at the end of the run.
  bool refill() {
    if (at < piece.size()) return true;
    const std::optional<std::string> record = reader != nullptr ? reader->next() : std::nullopt;
    if (record) piece = decode<KeyedCounts>(*record);
    at = 0;
    return record.has_value();
  }
};

}  // namespace

void SortedSums::add(KeyedCounts&& counts) {
  for (KeyedCount& each : counts) {
    const auto [found, is_new] = held_.try_emplace(std::move(each.key));
    found->second += each.count;
    if (is_new) held_bytes_ += found->first.size() + 2 * sizeof(*found);
    if (held_bytes_ > kMaxSumBytes) spill();
  }
}

KeyedCounts SortedSums::take_sorted() {
  KeyedCounts all;
  all.reserve(held_.size());
  for (const auto& [key, count] : held_) all.push_back({key, count});
  held_.clear();
  held_bytes_ = 0;
  std::ranges::sort(all, {}, &KeyedCount::key);
  return all;
}

void SortedSums::spill() {
  if (!folder_) folder_.emplace(std::filesystem::temp_directory_path());
  ScratchFile file(folder_->path() / std::to_string(runs_.size()));
  KeyedCounts piece;
  for (KeyedCount& each : take_sorted()) {
    if (piece.size() == kKeysInRecord) file.add_record(encode(std::exchange(piece, {})));
    piece.push_back(std::move(each));
  }
  file.add_record(encode(piece));
  runs_.emplace_back(file.path(), file.records());
}

void SortedSums::finish(const std::function<void(const KeyedCount&)>& visitor) {
  std::vector<SumRun> runs(runs_.size() + 1);
  runs.back().piece = take_sorted();
  for (std::size_t i = 0; i < runs_.size(); ++i) runs[i].reader = &runs_[i];
  const auto is_later = [](const SumRun* a, const SumRun* b) { return a->piece[a->at].key > b->piece[b->at].key; };
  std::priority_queue<SumRun*, std::vector<SumRun*>, decltype(is_later)> open;
  for (SumRun& run : runs) {
    if (run.refill()) open.push(&run);
  }
  while (!open.empty()) {
    KeyedCount sum{open.top()->piece[open.top()->at].key};
    while (!open.empty() && open.top()->piece[open.top()->at].key == sum.key) {
      SumRun* run = open.top();
      open.pop();
      sum.count += run->piece[run->at++].count;
      if (run->refill()) open.push(run);
    }
    visitor(sum);
  }
}

}  // namespace skimdex::logs
