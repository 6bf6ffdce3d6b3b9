// A stream stores keys in blocks. Each block uses as few bits for a key as its range allows.
#pragma once

#include <atomic>

#include "tag_index/kernels.h"

namespace skimdex::tag_index {

class StreamWriter {
 public:
  /// Blocks that are not constant get at least this packing.
  explicit StreamWriter(Packing narrowest = Packing::kConstant) : narrowest_(narrowest) {}

  void add_block(std::span<const Key> keys);
  /// Writes the stream to `out`. It must be called only once.
  StreamInfo finish(ObjectWriter& out) const;

  [[nodiscard]] std::span<const BlockInfo> blocks() const { return blocks_; }

 private:
  Packing narrowest_;
  Buffer<char> data_;
  Buffer<BlockInfo> blocks_;
};

/// Reads a stream, and verifies each block's checksum on first use. Thread-safe.
class Stream {
 public:
  Stream(const ObjectReader& object, const StreamInfo& info, std::uint32_t blocks);

  [[nodiscard]] const BlockInfo& info(std::uint32_t block) const { return blocks_[block]; }

  /// Keeps the set bits whose key lies in [least, greatest], or with `inside` false those whose key does not. `mask`
  /// has a bit for each key of the block. Returns false only if no bit is left.
  [[nodiscard]] bool keep_range(std::uint32_t block, Key least, Key greatest, bool inside, Mask mask) const;
  /// Returns the keys at `positions`, which must ascend.
  [[nodiscard]] Buffer<Key> gather(std::uint32_t block, std::span<const std::uint32_t> positions) const;
  /// Writes only the low 32 bits of the keys at `positions` to `out`.
  void gather(std::uint32_t block, std::span<const std::uint32_t> positions, Buffer<std::uint32_t>& out) const;
  /// Writes the low 32 bits of all keys of a block to `out`.
  void unpack(std::uint32_t block, Buffer<std::uint32_t>& out) const;
  /// Fills `out` with the low 32 bits of the keys from `first` on.
  void unpack(std::uint32_t block, std::uint32_t first, std::span<std::uint32_t> out) const;
  [[nodiscard]] Block read(std::uint32_t block) const;
  /// Returns a block without verifying its checksum, for prefetching.
  [[nodiscard]] Block locate(std::uint32_t block) const;
  /// Returns a block's codes as bytes, which may be in `scratch`. The keys must span at most 256 values.
  [[nodiscard]] const std::uint8_t* bytes(std::uint32_t block, Buffer<std::uint8_t>& scratch) const;
  /// Throws unless all checksums match.
  void check() const;
  /// Throws unless the block has a key for each bit of `mask`, and `count` of them if that is given.
  void require_count(std::uint32_t block, Mask mask, std::optional<std::size_t> count = std::nullopt) const;

 private:
  template <typename T>
  void gather_into(std::uint32_t block, std::span<const std::uint32_t> positions, Buffer<T>& out) const;
  [[nodiscard]] Section section_of(const BlockInfo& info) const;
  /// Returns the bytes of a block that has parts, and the checksums of the parts.
  [[nodiscard]] std::pair<std::string_view, std::span<const std::uint32_t>> with_parts(const BlockInfo& info) const;
  /// Works like read(), but verifies only the parts that hold `positions`.
  [[nodiscard]] Block read_parts(std::uint32_t block, std::span<const std::uint32_t> positions) const;
  /// Works like read(), but expands a kFewOnes or kFewZeros block to bits, using `info` and `bits` as storage.
  Block read_dense(std::uint32_t block, BlockInfo& info, Buffer<std::uint64_t>& bits) const;

  const ObjectReader* object_;
  std::uint64_t data_offset_;
  std::span<const BlockInfo> blocks_;
  /// Each block has a word here, with a bit for each part that has been verified.
  mutable std::vector<std::atomic<std::uint64_t>> checked_;
};

/// Sets the first `count` bits of `mask`, and clears the rest.
void fill_mask(Mask mask, std::size_t count);

inline bool has_bits(std::span<const std::uint64_t> mask) {
  return std::ranges::any_of(mask, [](std::uint64_t word) { return word != 0; });
}

/// Keeps only, or with `inside` false clears, the bits at ascending `positions`. Returns false only if none is left.
template <typename Position>
bool keep_positions(std::span<const Position> positions, bool inside, Mask mask) {
  if (!inside) {
    for (const std::size_t at : positions) mask[at / 64] &= ~(std::uint64_t{1} << (at % 64));
    return true;
  }
  Buffer<std::uint64_t> bits(mask.size(), 0);
  for (const std::size_t at : positions) bits[at / 64] |= std::uint64_t{1} << (at % 64);
  return keep_bits(bits.data(), true, mask);
}

}  // namespace skimdex::tag_index
