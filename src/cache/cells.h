// Events on their way from a source to an output, or at rest in the cache. A cell is the serialized bytes of one
// branch in one entry.
#pragma once

#include "base/scratch_file.h"
#include "base/source.h"

namespace skimdex {

/// Places in the list of all branches of a tree, parents first. Ascending.
using BranchNumbers = std::vector<std::uint32_t>;

/// The cells of one branch, exactly as the source holds them.
struct CellColumn {
  /// One of BranchNumbers.
  std::uint32_t branch = 0;
  /// Fewer than the chunk has entries if the branch ends early, and 0 if it stores nothing.
  std::uint32_t cells = 0;
  Buffer<char> bytes;
  /// Empty when all cells have the same size.
  Buffer<std::uint32_t> sizes;
  /// Where each cell stood in its basket, which pointers inside it count from. Empty if it can hold none.
  Buffer<std::uint32_t> origins;
  /// For each leaf, the largest count or string length in the source. ROOT sizes its buffers by these.
  Buffer<std::int32_t> maxima;

  SKIMDEX_FIELDS(branch, cells, bytes, sizes, origins, maxima)

  [[nodiscard]] std::size_t size_of_cell(std::size_t cell) const {
    return sizes.empty() ? bytes.size() / cells : sizes[cell];
  }
  /// Empties `sizes` if they are all the same.
  void drop_equal_sizes();
};

/// Some entries of one tree.
struct CellChunk {
  EntryRanges entries;
  /// In order of branch.
  std::vector<CellColumn> columns;
  /// From pack_class_descriptions(); empty if the branches are all leaf lists.
  std::string classes;
  /// The UUIDs that the process numbers in TRefs, and in the objects they refer to, stand for.
  std::vector<std::string> processes;
  /// An RNTuple has no cells. It comes as a small ROOT file that holds these entries with all their fields.
  std::string ntuple_file;

  SKIMDEX_FIELDS(entries, columns, classes, processes, ntuple_file)
};

/// Compressed.
std::string pack_chunk(const CellChunk& chunk);
CellChunk unpack_chunk(std::string_view packed);

/// A packed chunk in a scratch file, and those of its entries that are meant.
struct Frame {
  Slice slice;
  EntryRanges entries;

  SKIMDEX_FIELDS(slice, entries)
};

/// A chunk whose cells can be found by entry.
class OpenChunk {
 public:
  explicit OpenChunk(CellChunk chunk);

  [[nodiscard]] const CellChunk& chunk() const { return chunk_; }
  /// Leaves this of no more use.
  CellChunk release() { return std::move(chunk_); }
  /// The place of the first of `entries`, all of which it must hold, among the chunk's.
  [[nodiscard]] std::size_t row_of(EntryRange entries) const;
  /// Null if it lacks the branch.
  [[nodiscard]] const CellColumn* column(std::uint32_t branch) const;
  /// Where each cell starts, and the last ends. Empty if all have the same size.
  [[nodiscard]] std::span<const std::size_t> starts(const CellColumn& column);
  /// Of the cells from `begin` up to `end`, which the column must have.
  [[nodiscard]] std::string_view bytes(const CellColumn& column, std::size_t begin, std::size_t end);

 private:
  CellChunk chunk_;
  /// For each range of entries.
  std::vector<std::size_t> first_rows_;
  /// For each column whose cells differ in size, once it has been used.
  std::vector<Buffer<std::size_t>> starts_;
};

/// Neighbouring entries that come from one of several frames.
struct FrameRun {
  EntryRange entries;
  std::size_t frame = 0;
  bool is_frames_last = false;
};

/// In order of entry. The frames' entries must not overlap.
std::vector<FrameRun> runs_of(std::span<const Frame> frames);

class UnpackedChunks;

/// Hands over the entries of all frames in order, with the branches that they share, in chunks of bounded size.
/// With `chunk_entries`, each chunk but the last has that many, wherever the frames end.
void merge_frames(std::span<const Frame> frames, const std::function<void(CellChunk&&)>& on_chunk,
                  std::uint64_t chunk_entries = 0, UnpackedChunks* unpacked = nullptr);

}  // namespace skimdex
