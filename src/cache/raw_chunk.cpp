#include "cache/raw_chunk.h"

#include <map>
#include <numeric>

#include "cache/compression.h"
#include "cache/warm_chunks.h"

namespace skimdex::cache {
namespace {

/// A merged chunk ends when the used-up input chunks that it keeps in memory reach this size.
constexpr std::size_t kMaxHeldBytes = 64 << 20;

struct Rows {
  IndexedChunk* from;
  EntryRange entries;
  std::size_t first;
};

/// Appends the raw entries of `parts` to `merged`. All parts must come from the chunk that holds `column`.
void append_raw_entries(const RawColumn& column, std::span<const Rows> parts, RawColumn& merged) {
  if (column.entry_count == 0) return;
  const std::span<const std::size_t> starts = parts[0].from->starts(column);
  const std::size_t entry_bytes = column.size_of_entry(0);
  for (const Rows& part : parts) {
    const std::size_t end =
        std::min<std::size_t>(part.first + (part.entries.end - part.entries.begin), column.entry_count);
    if (part.first >= end) continue;
    const std::size_t count = end - part.first;
    merged.entry_count += count;
    if (starts.empty()) {
      merged.bytes.append(std::span(column.bytes).subspan(part.first * entry_bytes, count * entry_bytes));
      std::fill_n(merged.sizes.extend(count), count, entry_bytes);
    } else {
      merged.bytes.append(std::span(column.bytes).subspan(starts[part.first], starts[end] - starts[part.first]));
      merged.sizes.append(std::span(column.sizes).subspan(part.first, count));
    }
    if (!column.origins.empty()) merged.origins.append(std::span(column.origins).subspan(part.first, count));
  }
}

std::optional<RawColumn> merged_column(const RawColumn& model, std::span<const Rows> parts, std::size_t entries) {
  RawColumn merged{.branch = model.branch, .maxima = model.maxima};
  merged.sizes.reserve(entries);
  merged.bytes.reserve(model.bytes.size());
  for (auto part = parts.begin(); part != parts.end();) {
    const RawColumn* column = part->from->column(model.branch);
    if (column == nullptr) return std::nullopt;
    const auto end = std::find_if(part, parts.end(), [&](const Rows& other) { return other.from != part->from; });
    append_raw_entries(*column, {std::exchange(part, end), end}, merged);
  }
  merged.drop_equal_sizes();
  return merged;
}

RawChunk merged_chunk(std::span<const Rows> parts) {
  RawChunk merged;
  for (const Rows& part : parts) {
    add_range(merged.entries, part.entries);
    if (!merged.classes.empty()) continue;
    merged.classes = part.from->chunk().classes;
    merged.processes = part.from->chunk().processes;
  }
  const std::size_t entries = count_entries(merged.entries);
  merged.columns.reserve(parts[0].from->chunk().columns.size());
  for (const RawColumn& model : parts[0].from->chunk().columns) {
    if (std::optional<RawColumn> column = merged_column(model, parts, entries))
      merged.columns.push_back(std::move(*column));
  }
  return merged;
}

}  // namespace

void RawColumn::drop_equal_sizes() {
  if (std::ranges::adjacent_find(sizes, std::not_equal_to()) == sizes.end()) sizes = {};
}

std::string compress_chunk(const RawChunk& chunk) { return compress(encode(chunk)); }

RawChunk decompress_chunk(std::string_view compressed) { return decode<RawChunk>(bytes_of(decompress(compressed))); }

IndexedChunk::IndexedChunk(RawChunk chunk) : chunk_(std::move(chunk)), starts_(chunk_.columns.size()) {
  std::size_t rows = 0;
  for (const EntryRange& range : chunk_.entries)
    first_rows_.push_back(std::exchange(rows, rows + (range.end - range.begin)));
}

std::size_t IndexedChunk::row_of(EntryRange entries) const {
  const auto range = std::ranges::upper_bound(chunk_.entries, entries.begin, {}, &EntryRange::end);
  if (range == chunk_.entries.end() || range->begin > entries.begin || range->end < entries.end) {
    fail(ErrorCode::kDamaged, "stored events lack entry {}", entries.begin);
  }
  return first_rows_[range - chunk_.entries.begin()] + (entries.begin - range->begin);
}

const RawColumn* IndexedChunk::column(std::uint32_t branch) const {
  const auto found = std::ranges::lower_bound(chunk_.columns, branch, {}, &RawColumn::branch);
  return found != chunk_.columns.end() && found->branch == branch ? &*found : nullptr;
}

std::span<const std::size_t> IndexedChunk::starts(const RawColumn& column) {
  Buffer<std::size_t>& starts = starts_[&column - chunk_.columns.data()];
  if (starts.empty() && !column.sizes.empty()) {
    starts.resize(column.entry_count + 1);
    starts[0] = 0;
    std::inclusive_scan(column.sizes.begin(), column.sizes.end(), &starts[1], std::plus(), std::size_t{0});
  }
  return starts;
}

std::string_view IndexedChunk::bytes(const RawColumn& column, std::size_t begin, std::size_t end) {
  const std::span<const std::size_t> own = starts(column);
  const auto start = [&](std::size_t row) { return own.empty() ? row * column.size_of_entry(0) : own[row]; };
  return bytes_of(column.bytes).substr(start(begin), start(end) - start(begin));
}

std::vector<FrameRun> runs_of(std::span<const Frame> frames) {
  std::vector<FrameRun> runs;
  for (std::size_t frame = 0; frame < frames.size(); ++frame) {
    for (const EntryRange& range : frames[frame].entries)
      runs.push_back({range, frame, &range == &frames[frame].entries.back()});
  }
  std::ranges::sort(runs, {}, [](const FrameRun& run) { return run.entries.begin; });
  return runs;
}

void merge_frames(std::span<const Frame> frames, const std::function<void(RawChunk&&)>& on_chunk,
                  std::uint64_t chunk_entries, DecompressedChunks* decompressed) {
  std::map<std::size_t, std::shared_ptr<IndexedChunk>> open;
  std::vector<std::size_t> finished;
  std::size_t finished_bytes = 0;
  std::vector<Rows> parts;
  std::uint64_t entries = 0;
  const auto flush = [&] {
    IndexedChunk& only = *parts[0].from;
    const bool is_whole = open.size() == 1 && std::ranges::equal(parts, only.chunk().entries, {}, &Rows::entries);
    on_chunk(!is_whole ? merged_chunk(parts) : decompressed == nullptr ? only.release() : RawChunk(only.chunk()));
    for (const std::size_t frame : std::exchange(finished, {})) open.erase(frame);
    finished_bytes = 0;
    parts.clear();
    entries = 0;
  };
  for (const FrameRun& run : runs_of(frames)) {
    auto from = open.find(run.frame);
    if (from == open.end()) {
      const Slice& slice = frames[run.frame].slice;
      auto chunk = decompressed != nullptr ? decompressed->open(slice)
                                           : std::make_shared<IndexedChunk>(decompress_chunk(slice.read()));
      from = open.emplace(run.frame, std::move(chunk)).first;
    }
    for (EntryRange rest = run.entries; rest.begin < rest.end; rest.begin = parts.back().entries.end) {
      if (chunk_entries > 0 && entries == chunk_entries) flush();
      const EntryRange taken{rest.begin,
                             chunk_entries > 0 ? std::min(rest.end, rest.begin + chunk_entries - entries) : rest.end};
      parts.push_back({from->second.get(), taken, from->second->row_of(taken)});
      entries += taken.end - taken.begin;
    }
    if (!run.is_frames_last) continue;
    finished.push_back(run.frame);
    for (const RawColumn& column : from->second->chunk().columns) finished_bytes += column.bytes.size();
    if (chunk_entries == 0 && (finished.size() == open.size() || finished_bytes >= kMaxHeldBytes)) flush();
  }
  if (!parts.empty()) flush();
}

}  // namespace skimdex::cache
