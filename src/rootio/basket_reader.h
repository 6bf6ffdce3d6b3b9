#pragma once

#include <memory>
#include <string_view>

#include "rootio/source_file.h"

class TBranch;

namespace skimdex {

/// One basket, decompressed. A cell is the serialized bytes of one branch in one entry.
struct Basket {
  std::uint64_t first_entry = 0;
  std::uint64_t end_entry = 0;
  /// The cells, back to back.
  std::string_view bytes;
  /// Where each cell starts in `bytes`, and where the last ends. Empty when all cells have `cell_size` bytes.
  std::span<const std::uint32_t> offsets;
  std::uint32_t cell_size = 0;
  /// The size of the key that stood before `bytes` in ROOT's buffer.
  std::uint32_t key_size = 0;
  /// For each cell, where it first stood, if it has been moved since; else empty.
  std::span<const std::uint32_t> displacements;

  [[nodiscard]] std::uint32_t start_of(std::uint64_t entry) const {
    const std::uint64_t index = entry - first_entry;
    return offsets.empty() ? static_cast<std::uint32_t>(index * cell_size) : offsets[index];
  }
  /// The cells of the entries from `begin` up to `end`, all of which this basket holds.
  [[nodiscard]] std::string_view cells(std::uint64_t begin, std::uint64_t end) const {
    return {bytes.data() + start_of(begin), start_of(end) - start_of(begin)};
  }
  /// The buffer position that class tags inside a cell count from.
  [[nodiscard]] std::uint32_t original_position(std::uint64_t entry) const {
    return displacements.empty() ? key_size + start_of(entry) : displacements[entry - first_entry];
  }
};

/// Reads baskets without the classes that they hold. One reader serves any branches of a file, and reuses its memory.
class BasketReader {
 public:
  explicit BasketReader(SourceFile& file);
  ~BasketReader();

  /// The basket that holds `entry`, with its offsets checked; valid until a call that needs another basket. Throws
  /// ErrorCode::kDamaged, naming the branch.
  const Basket& basket_of(TBranch& branch, std::uint64_t entry);

  /// Sets the latest basket aside, within a memory budget, for the next call on its branch.
  void keep_for_later();

  /// Compressed bytes read so far.
  [[nodiscard]] std::uint64_t bytes_read() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace skimdex
