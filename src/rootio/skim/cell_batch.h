// Events on their way from a source to an output. A cell is the serialized bytes of one branch in one entry.
#pragma once

#include "base/file.h"
#include "base/source.h"

namespace skimdex {

/// The cells of one branch, exactly as the source holds them.
struct CellColumn {
  /// The place of the branch among all those of its tree, parents first.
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
};

/// Some entries of one tree. An RNTuple has no cells: its chunks only name the entries.
struct CellChunk {
  SourceRef source;
  TreeInfo tree;
  /// An index into WriteTask::trees.
  std::uint32_t output_tree = 0;
  EntryRanges entries;
  std::vector<CellColumn> columns;
  /// From pack_class_descriptions(); empty if the branches are all leaf lists.
  std::string classes;
  /// The UUIDs that the process numbers in TRefs, and in the objects they refer to, stand for.
  std::vector<std::string> processes;

  SKIMDEX_FIELDS(source, tree, output_tree, entries, columns, classes, processes)
};

/// Writes a batch file: chunks, each compressed and with a checksum, and a mark at the end.
class BatchWriter {
 public:
  explicit BatchWriter(std::string path);

  void add(const CellChunk& chunk);
  void finish();

 private:
  std::string path_;
  Descriptor file_;
};

/// Holds one chunk in memory at a time. Throws ErrorCode::kDamaged unless the file is as it was written.
void read_batch(const std::string& path, const std::function<void(CellChunk&)>& on_chunk);

}  // namespace skimdex
