// Chunks of events on their way from a source file to an output, or in the cache. A raw entry is the serialized bytes
// of one branch in one entry. In an RNTuple, it is the elements of one stream; see rootio/ntuple_streams.h.
#pragma once

#include "base/scratch_file.h"
#include "base/source.h"

namespace skimdex::cache {

/// Ascending indices into the list of all branches of a tree, in which parents come before their children. For an
/// RNTuple, they count its streams.
using BranchNumbers = std::vector<std::uint32_t>;

/// The raw entries of one branch, exactly as the source file stores them.
struct RawColumn {
  std::uint32_t branch = 0;  ///< See BranchNumbers.
  /// The number of raw entries. It is below the chunk's if the branch ends early, and 0 if the branch stores nothing.
  std::uint32_t entry_count = 0;
  Buffer<char> bytes;
  /// The size of each raw entry, or empty if all have the same size.
  Buffer<std::uint32_t> sizes;
  /// Each raw entry's offset in its basket, which pointers inside it depend on. Empty if the branch has no pointers.
  Buffer<std::uint32_t> origins;
  /// For each leaf, the largest count or string length in the source. ROOT sizes its buffers by these.
  Buffer<std::int32_t> maxima;

  SKIMDEX_FIELDS(branch, entry_count, bytes, sizes, origins, maxima)

  [[nodiscard]] std::size_t size_of_entry(std::size_t row) const {
    return sizes.empty() ? bytes.size() / entry_count : sizes[row];
  }
  void drop_equal_sizes();
};

/// Some entries of one tree, as raw columns.
struct RawChunk {
  EntryRanges entries;
  std::vector<RawColumn> columns;  ///< Sorted by branch.
  /// The result of encode_streamer_infos(), or empty if all branches are leaf lists. For an RNTuple, it is what its
  /// streamer fields need.
  std::string classes;
  /// The UUIDs that the process numbers in TRefs, and in the objects they refer to, stand for.
  std::vector<std::string> processes;

  SKIMDEX_FIELDS(entries, columns, classes, processes)
};

std::string compress_chunk(const RawChunk& chunk);
RawChunk decompress_chunk(std::string_view compressed);

/// A reference to a compressed chunk in a scratch file, and to those of its entries that are to be used.
struct Frame {
  Slice slice;
  EntryRanges entries;

  SKIMDEX_FIELDS(slice, entries)
};

/// A decompressed chunk with an index that finds its raw entries by entry number.
class IndexedChunk {
 public:
  explicit IndexedChunk(RawChunk chunk);

  [[nodiscard]] const RawChunk& chunk() const { return chunk_; }
  /// Moves the chunk out. This object must not be used afterwards.
  RawChunk release() { return std::move(chunk_); }
  /// Returns the row of the chunk at which `entries` start. Throws ErrorCode::kDamaged unless it holds them all.
  [[nodiscard]] std::size_t row_of(EntryRange entries) const;
  /// Returns the column of `branch`, or null if the chunk has none.
  [[nodiscard]] const RawColumn* column(std::uint32_t branch) const;
  /// Returns the offset of each raw entry and of the end of the last, or an empty span if all have the same size.
  [[nodiscard]] std::span<const std::size_t> starts(const RawColumn& column);
  /// Returns the bytes of the rows [begin, end), which the column must have.
  [[nodiscard]] std::string_view bytes(const RawColumn& column, std::size_t begin, std::size_t end);

 private:
  RawChunk chunk_;
  /// The row at which each range of the chunk's entries starts.
  std::vector<std::size_t> first_rows_;
  /// The result of starts() for each column, computed on first use.
  std::vector<Buffer<std::size_t>> starts_;
};

/// A range of consecutive entries, and the index of the frame that holds them.
struct FrameRun {
  EntryRange entries;
  std::size_t frame = 0;
  bool is_frames_last = false;
};

/// Returns the ranges of all frames, sorted by entry. The frames' entries must not overlap.
std::vector<FrameRun> runs_of(std::span<const Frame> frames);

class DecompressedChunks;

/// Passes the entries of all frames to `on_chunk` in order, with the branches that they share, in chunks of bounded
/// size. If `chunk_entries` is not 0, each chunk but the last has that many entries, wherever the frames end.
void merge_frames(std::span<const Frame> frames, const std::function<void(RawChunk&&)>& on_chunk,
                  std::uint64_t chunk_entries = 0, DecompressedChunks* decompressed = nullptr);

}  // namespace skimdex::cache
