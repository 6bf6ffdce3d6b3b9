#pragma once

#include <memory>
#include <string_view>

#include "rootio/source_file.h"

class TBranch;

namespace skimdex::rootio {

/// A decompressed basket. It holds raw entries: the serialized bytes of one branch in one entry.
struct Basket {
  std::uint64_t first_entry = 0;
  std::uint64_t end_entry = 0;
  /// The raw entries, back to back.
  std::string_view bytes;
  /// Where each entry starts in `bytes`, and where the last one ends. Empty if all entries have `entry_size` bytes.
  std::span<const std::uint32_t> offsets;
  std::uint32_t entry_size = 0;
  /// The size of the key that preceded `bytes` in ROOT's buffer.
  std::uint32_t key_size = 0;
  /// The position at which each entry was first written. Empty unless entries have been moved since.
  std::span<const std::uint32_t> displacements;

  [[nodiscard]] std::uint32_t start_of(std::uint64_t entry) const {
    const std::uint64_t index = entry - first_entry;
    return offsets.empty() ? static_cast<std::uint32_t>(index * entry_size) : offsets[index];
  }
  /// Returns the bytes of the entries [begin, end), which must all be in this basket.
  [[nodiscard]] std::string_view raw_entries(std::uint64_t begin, std::uint64_t end) const {
    return {bytes.data() + start_of(begin), start_of(end) - start_of(begin)};
  }
  /// Returns the buffer position at which the entry was written. Class tags inside it assume that position.
  [[nodiscard]] std::uint32_t original_position(std::uint64_t entry) const {
    return displacements.empty() ? key_size + start_of(entry) : displacements[entry - first_entry];
  }
};

/// Reads baskets without needing dictionaries. One reader serves all branches of a file, and reuses its memory.
class BasketReader {
 public:
  explicit BasketReader(SourceFile& file);
  ~BasketReader();

  /// Returns the basket that holds `entry`, with its offsets checked. The result is valid until a call needs another
  /// basket. Throws ErrorCode::kDamaged, naming the branch.
  const Basket& basket_of(TBranch& branch, std::uint64_t entry);

  /// Keeps the latest basket for the next call on the same branch, if the memory budget allows.
  void keep_for_later();

  /// Returns the number of compressed bytes read so far.
  [[nodiscard]] std::uint64_t bytes_read() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace skimdex::rootio
