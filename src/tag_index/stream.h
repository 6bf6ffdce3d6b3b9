// Keys in blocks, each block as narrow as its range allows.
#pragma once

#include <atomic>

#include "tag_index/kernels.h"

namespace skimdex {

class StreamWriter {
 public:
  /// Blocks that are not constant get at least this packing.
  explicit StreamWriter(Packing narrowest = Packing::kConstant) : narrowest_(narrowest) {}

  void add_block(std::span<const Key> keys);
  /// Call once.
  StreamInfo finish(ObjectWriter& out) const;

  [[nodiscard]] std::span<const BlockInfo> blocks() const { return blocks_; }

 private:
  Packing narrowest_;
  Buffer<char> data_;
  Buffer<BlockInfo> blocks_;
};

/// Thread-safe. A block's checksum is checked when it is first used.
class Stream {
 public:
  Stream(const ObjectReader& object, const StreamInfo& info, std::uint32_t blocks);

  [[nodiscard]] const BlockInfo& info(std::uint32_t block) const { return blocks_[block]; }

  /// Keeps the set bits whose key lies in [least, greatest], or with `inside` false those whose key does not. `mask`
  /// has a bit for each key of the block. A result of false means that none is left.
  [[nodiscard]] bool keep_range(std::uint32_t block, Key least, Key greatest, bool inside, Mask mask) const;
  /// `positions` ascend.
  [[nodiscard]] Buffer<Key> gather(std::uint32_t block, std::span<const std::uint32_t> positions) const;
  /// Their low 32 bits.
  void gather(std::uint32_t block, std::span<const std::uint32_t> positions, Buffer<std::uint32_t>& out) const;
  /// The low 32 bits of all keys of a block.
  void unpack(std::uint32_t block, Buffer<std::uint32_t>& out) const;
  [[nodiscard]] Block read(std::uint32_t block) const;
  /// Its bytes are not checked, and serve only to prefetch.
  [[nodiscard]] Block locate(std::uint32_t block) const;
  /// Its codes as bytes, for keys that span at most 256. They may be written into `scratch`.
  [[nodiscard]] const std::uint8_t* bytes(std::uint32_t block, Buffer<std::uint8_t>& scratch) const;
  /// Throws unless all checksums match.
  void check() const;
  /// Throws unless the block has a key for each bit of `mask`, and `count` of them if that is given.
  void require_count(std::uint32_t block, Mask mask, std::optional<std::size_t> count = std::nullopt) const;

 private:
  template <typename T>
  void gather_into(std::uint32_t block, std::span<const std::uint32_t> positions, Buffer<T>& out) const;
  [[nodiscard]] Section section_of(const BlockInfo& info) const;
  /// The bytes of a block that has parts, and their checksums.
  [[nodiscard]] std::pair<std::string_view, std::span<const std::uint32_t>> with_parts(const BlockInfo& info) const;
  /// Like read(), but checks only the parts that hold `positions`.
  [[nodiscard]] Block read_parts(std::uint32_t block, std::span<const std::uint32_t> positions) const;
  /// Like read(), but writes a block of few ones or zeros out as bits, into the last two arguments.
  Block read_dense(std::uint32_t block, BlockInfo& info, Buffer<std::uint64_t>& bits) const;

  const ObjectReader* object_;
  std::uint64_t data_offset_;
  std::span<const BlockInfo> blocks_;
  /// For each block, a bit for each part.
  mutable std::vector<std::atomic<std::uint64_t>> checked_;
};

/// Sets the first `count` bits of `mask`, and clears the rest.
void fill_mask(Mask mask, std::size_t count);

inline bool has_bits(Mask mask) {
  return std::ranges::any_of(mask, [](std::uint64_t word) { return word != 0; });
}

/// Keeps only, or with `inside` false clears, the bits at ascending `positions`. False means that none is left.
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

}  // namespace skimdex
