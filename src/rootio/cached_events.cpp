#include "rootio/cached_events.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "rootio/columns.h"
#include "rootio/skim/branch_form.h"

namespace skimdex::rootio {
namespace {

Descriptor memory_with(std::string_view bytes) {
  Descriptor memory(static_cast<int>(::syscall(SYS_memfd_create, "events", 0)));
  if (memory.number() < 0) fail_errno("create", "a file in memory");
  write_all(memory, bytes, "a file in memory");
  return memory;
}

class CachedNtuple final : public ColumnSource {
 public:
  CachedNtuple(const tasks::CachedEvents& cached, const std::string& tree, const Heartbeat& heartbeat)
      : chunk_(cache::decompress_chunk(cached.chunk)),
        memory_(chunk_.chunk().ntuple_file, heartbeat),
        columns_(open_columns(memory_.file(), tree)) {}

  [[nodiscard]] std::uint64_t entries() const override { return chunk_.chunk().entries.back().end; }
  [[nodiscard]] const std::vector<ColumnInfo>& columns() const override { return columns_->columns(); }
  [[nodiscard]] double bytes_per_entry(std::size_t column) const override { return columns_->bytes_per_entry(column); }

  std::vector<ColumnData> read(std::span<const ColumnRequest> requests, const EntryRanges& entries) override {
    EntryRanges rows;
    for (const EntryRange& range : entries)
      add_range(rows, {chunk_.row_of(range), chunk_.row_of(range) + (range.end - range.begin)});
    return columns_->read(requests, rows);
  }

 private:
  cache::IndexedChunk chunk_;
  MemoryFile memory_;
  std::unique_ptr<ColumnSource> columns_;
};

}  // namespace

MemoryFile::MemoryFile(std::string_view bytes, const Heartbeat& heartbeat)
    : memory_(memory_with(bytes)), file_(fmt::format("/proc/self/fd/{}", memory_.number()), heartbeat) {}

CachedBaskets::CachedBaskets(SourceFile& file, const std::string& tree, std::span<const tasks::CachedEvents> cached)
    : file_(file) {
  for (const TBranch* branch : all_branches(file.tree(tree))) numbers_.emplace(branch, numbers_.size());
  std::vector<cache::Frame> frames;
  for (const tasks::CachedEvents& some : cached) {
    chunks_.emplace_back(cache::decompress_chunk(some.chunk));
    frames.push_back({.entries = some.entries});
  }
  runs_ = cache::runs_of(frames);
  file.set_basket_override([this](const TBranch& branch, std::uint64_t entry) { return find(branch, entry); });
}

const Basket* CachedBaskets::find(const TBranch& branch, std::uint64_t entry) {
  const auto run =
      std::ranges::upper_bound(runs_, entry, {}, [](const cache::FrameRun& some) { return some.entries.end; });
  if (run == runs_.end() || run->entries.begin > entry) return nullptr;
  cache::IndexedChunk& chunk = chunks_[run->frame];
  const cache::RawColumn* column = chunk.column(numbers_.at(&branch));
  const std::size_t begin = chunk.row_of(run->entries);
  const std::size_t count = run->entries.end - run->entries.begin;
  if (column == nullptr || begin + count > column->entry_count) return nullptr;
  offsets_ = {1, 0};
  for (std::size_t row = begin; row < begin + count; ++row)
    offsets_.push_back(offsets_.back() + column->size_of_entry(row));
  basket_ = {run->entries.begin, run->entries.end, chunk.bytes(*column, begin, begin + count), offsets_};
  if (!column->origins.empty()) basket_.displacements = std::span(column->origins).subspan(begin, count);
  return &basket_;
}

std::unique_ptr<ColumnSource> open_cached_ntuple(const tasks::CachedEvents& cached, const std::string& tree,
                                                 const Heartbeat& heartbeat) {
  return std::make_unique<CachedNtuple>(cached, tree, heartbeat);
}

}  // namespace skimdex::rootio
