// The records of a segment, as docs/format.md specifies them. Those without SKIMDEX_FIELDS are stored as plain arrays.
#pragma once

#include <array>
#include <bit>

#include "tag_index/object.h"

namespace skimdex::tag_index {

inline constexpr std::uint32_t kBlockRows = 1 << 14;
inline constexpr std::uint32_t kIdRowBits = 22;
inline constexpr std::uint32_t kMaxSegmentRows = 1 << kIdRowBits;

constexpr std::size_t words_for(std::size_t bits) { return (bits + 63) / 64; }
constexpr std::uint32_t blocks_for(std::uint32_t rows) { return (rows + kBlockRows - 1) / kBlockRows; }

/// A value, mapped to an unsigned number that sorts in the same order.
using Key = std::uint64_t;

/// How a column's values map to keys.
struct Coding {
  enum class Sort : std::uint8_t { kFlag, kUnsigned, kSigned, kFloat, kDouble, kText };
  static constexpr Key kBias = Key{1} << 63;

  Sort sort = Sort::kUnsigned;
  /// The number of low bits that are zero in every real of the column. Keys leave them out.
  std::uint8_t shift = 0;

  SKIMDEX_FIELDS(sort, shift)

  [[nodiscard]] bool is_real() const { return sort == Sort::kFloat || sort == Sort::kDouble; }

  /// Returns the key of a real. The two zeros have different keys, and NaNs lie beyond the infinities.
  template <typename Real>
  [[nodiscard]] Key key_of_real(Real value) const {
    using Bits = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;
    const auto bits = std::bit_cast<Bits>(value);
    const Key magnitude = static_cast<Bits>(bits << 1) >> 1 >> shift;
    return magnitude ^ -Key{bits >> (8 * sizeof(Bits) - 1)} ^ kBias;
  }

  template <typename Real>
  [[nodiscard]] Real real_of_key(Key key) const {
    using Bits = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;
    const Key negative = ~key >> 63;
    const auto magnitude = static_cast<Bits>((key ^ kBias ^ -negative) << shift);
    return std::bit_cast<Real>(static_cast<Bits>(magnitude | negative << (8 * sizeof(Bits) - 1)));
  }
};

/// How a block stores its codes. A code is a key minus the block's smallest key.
enum class Packing : std::uint32_t {
  kConstant,
  kFewOnes,
  kFewZeros,
  kBits1,
  kBits4,
  kBits8,
  kBits16,
  kBits32,
  kBits64
};

constexpr std::size_t bits_of(Packing packing) {
  return packing < Packing::kBits1 ? 0 : packing == Packing::kBits1 ? 1 : 1 << (static_cast<int>(packing) - 2);
}

/// Codes are stored in whole groups of 128, so that kernels need no last, partial step.
constexpr std::size_t packed_bytes(Packing packing, std::size_t count) {
  return (count + 127) / 128 * 16 * bits_of(packing);
}

struct BlockInfo {
  Key least = 0;
  Key greatest = 0;
  std::uint64_t checksum = 0;
  /// The block's offset from the start of the stream's data, in units of 8 bytes.
  std::uint32_t offset_words = 0;
  std::uint32_t size_bytes = 0;
  std::uint32_t count = 0;
  Packing packing = Packing::kConstant;
};
static_assert(sizeof(BlockInfo) == 40);

/// A large block is followed by a checksum for each of up to 64 equal parts, so that reading a few keys checks few
/// bytes.
using PartChecksums = std::array<std::uint32_t, 64>;
constexpr bool has_parts(const BlockInfo& block) {
  return block.packing >= Packing::kBits16 && block.size_bytes >= 8192;
}
constexpr std::size_t part_bytes(const BlockInfo& block) { return std::bit_ceil(std::size_t{block.size_bytes}) / 64; }

/// Locates a stream: a sequence of keys, with one block for each kBlockRows rows of the segment.
struct StreamInfo {
  std::uint64_t data_offset = 0;
  Section blocks;

  SKIMDEX_FIELDS(data_offset, blocks)
};

/// A tail is a second copy of a column's extreme keys, from `least` to `greatest`, with their positions in the blocks.
struct TailInfo {
  Key least = 0;
  Key greatest = 0;
  std::uint64_t count = 0;
  StreamInfo keys;
  StreamInfo positions;

  SKIMDEX_FIELDS(least, greatest, count, keys, positions)
};

/// A sketch has a byte for each key, which says what bucket (range of keys) it lies in. A scan then reads the full keys
/// only for the rows whose bucket contains an end of the wanted range.
struct SketchInfo {
  /// The smallest key of each bucket but the first, in ascending order. There are at most 255.
  Buffer<Key> bounds;
  StreamInfo buckets;

  SKIMDEX_FIELDS(bounds, buckets)
};

/// One distinct key of a column.
struct ValueInfo {
  Key key = 0;
  std::uint64_t count = 0;
  /// A Roaring bitmap of the rows that have this key. It is stored only if it is small.
  Section rows;
};

struct ColumnRecord {
  Coding coding;
  Key least = 0;
  Key greatest = 0;
  std::uint64_t count = 0;
  StreamInfo keys;
  /// For an array, the name of the column that holds its lengths.
  std::string lengths;
  /// Sampled keys at evenly spaced ranks, to estimate how many rows pass a term.
  Buffer<Key> quantiles;
  /// A ValueInfo for each distinct key, in ascending order. It is empty if there are many.
  Section values;
  std::vector<TailInfo> tails;
  std::optional<SketchInfo> sketch;
  /// For a text column, the sorted distinct strings. A key is an index into them.
  Section dictionary;

  SKIMDEX_FIELDS(coding, least, greatest, count, keys, lengths, quantiles, values, tails, sketch, dictionary)
};

struct DirectoryEntry {
  std::uint64_t name_checksum = 0;
  /// A ColumnRecord. Columns with equal content share one.
  Section record;
};

struct SegmentRecord {
  std::uint32_t rows = 0;
  /// A DirectoryEntry for each column, sorted by `name_checksum`.
  Section directory;
  /// A Section for each page of the id table. It is empty without ids, and where they ascend.
  Section id_pages;

  SKIMDEX_FIELDS(rows, directory, id_pages)
};

}  // namespace skimdex::tag_index
