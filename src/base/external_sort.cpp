#include "base/external_sort.h"

#include <algorithm>
#include <deque>
#include <queue>

#include "base/waiting.h"

namespace skimdex::inline base {
namespace {

constexpr std::size_t kRunBlockBytes = 32 << 10;
constexpr std::size_t kRecordsBetweenChecks = 1024;

void append_record(std::string_view record, std::string& out) {
  serial::put_varint(out, record.size());
  out += record;
}

}  // namespace

class ExternalSort::RunReader {
 public:
  explicit RunReader(const Run& run) : blocks_(run.path, run.blocks) {}

  /// Returns the next record, which is valid until the next call, or nullopt at the end of the run.
  std::optional<std::string_view> next() {
    if (rest_.at_end()) {
      block_ = blocks_.next().value_or("");
      if (block_.empty()) return std::nullopt;
      rest_ = Cursor(block_);
    }
    return rest_.take(rest_.varint());
  }

 private:
  RecordReader blocks_;
  std::string block_;
  Cursor rest_{std::string_view()};
};

void ExternalSort::add(std::string_view record) {
  append_record(record, held_);
  if (held_.size() + ++held_records_ * sizeof(std::string_view) >= memory_bytes_) spill();
}

std::vector<std::string_view> ExternalSort::sorted() const {
  std::vector<std::string_view> records(held_records_);
  Cursor in(held_);
  for (std::string_view& record : records) record = in.take(in.varint());
  if (!std::ranges::is_sorted(records)) std::ranges::sort(records);
  return records;
}

void ExternalSort::spill() {
  if (!scratch_) scratch_.emplace(std::filesystem::temp_directory_path());
  ScratchFile file(scratch_->path() / std::to_string(runs_.size()));
  std::string block;
  for (const std::string_view record : sorted()) {
    append_record(record, block);
    if (block.size() >= kRunBlockBytes) file.add_record(std::exchange(block, {}));
  }
  if (!block.empty()) file.add_record(block);
  runs_.push_back({file.path(), file.records()});
  held_.clear();
  held_records_ = 0;
}

void ExternalSort::drain(const std::function<void(std::string_view)>& visitor) {
  std::size_t given = 0;
  const auto give = [&](std::string_view record) {
    if (++given % kRecordsBetweenChecks == 0) run_wait_callbacks();
    visitor(record);
  };
  if (!runs_.empty()) spill();
  std::ranges::for_each(sorted(), give);
  held_ = std::string();
  held_records_ = 0;

  std::deque<RunReader> readers;
  using Head = std::pair<std::string_view, std::size_t>;
  std::priority_queue<Head, std::vector<Head>, std::greater<>> heads;
  const auto advance = [&](std::size_t run) {
    if (const std::optional<std::string_view> record = readers[run].next()) heads.emplace(*record, run);
  };
  for (const Run& run : std::exchange(runs_, {})) {
    readers.emplace_back(run);
    advance(readers.size() - 1);
  }
  while (!heads.empty()) {
    const auto [record, run] = heads.top();
    heads.pop();
    give(record);
    advance(run);
  }
}

}  // namespace skimdex::inline base
