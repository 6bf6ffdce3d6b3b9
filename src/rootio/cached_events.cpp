#include "rootio/cached_events.h"

#include "base/ranges.h"
#include "rootio/skim/branch_form.h"

namespace skimdex::rootio {

CachedEvents::CachedEvents(SourceFile& file, const std::string& tree, std::span<const tasks::CachedEvents> cached)
    : file_(file) {
  if (cached.empty()) return;
  if (!file.is_rntuple(tree)) {
    for (const TBranch* branch : all_branches(file.tree(tree))) numbers_.emplace(branch, numbers_.size());
  }
  for (const tasks::CachedEvents& some : cached) {
    chunks_.emplace_back(cache::decompress_chunk(some.chunk));
    frames_.push_back({.entries = some.entries});
  }
  runs_ = cache::runs_of(frames_);
  file.set_cached_events(this);
}

const Basket* CachedEvents::basket_of(const TBranch& branch, std::uint64_t entry) {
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

std::vector<cache::RawColumn> CachedEvents::columns(const cache::BranchNumbers& streams, const EntryRanges& entries,
                                                    const StreamReader& read) {
  std::vector<cache::Frame> frames;
  std::vector<cache::IndexedChunk*> holders;
  EntryRanges rest = entries;
  for (std::size_t i = 0; i < chunks_.size(); ++i) {
    if (std::ranges::any_of(streams, [&](std::uint32_t stream) { return chunks_[i].column(stream) == nullptr; }))
      continue;
    rest = difference(rest, frames.emplace_back(Slice(), intersection(rest, frames_[i].entries)).entries);
    holders.push_back(&chunks_[i]);
  }
  cache::IndexedChunk from_file({rest, read(rest)});
  frames.push_back({.entries = rest});
  holders.push_back(&from_file);
  const std::vector<cache::FrameRun> runs = cache::runs_of(frames);
  std::vector<cache::RawColumn> joined;
  for (const std::uint32_t stream : streams) {
    cache::RawColumn& column = joined.emplace_back(stream);
    for (const cache::FrameRun& run : runs) {
      cache::IndexedChunk& holder = *holders[run.frame];
      const cache::RawColumn& own = *holder.column(stream);
      const std::size_t begin = holder.row_of(run.entries);
      const std::size_t end = begin + (run.entries.end - run.entries.begin);
      column.bytes.append(holder.bytes(own, begin, end));
      for (std::size_t row = begin; row < end; ++row) column.sizes.push_back(own.size_of_entry(row));
    }
    column.entry_count = column.sizes.size();
  }
  return joined;
}

}  // namespace skimdex::rootio
