// The inner loops of a scan, compiled for each vector target and chosen at run time.
#pragma once

#include <array>
#include <span>
#include <string>

#include "expr/expr.h"
#include "tag_index/layout.h"

namespace skimdex::tag_index {

/// A bit for each row or element of a block. Bits past the last are zero.
using Mask = std::span<std::uint64_t>;

/// A block's codes, checked against its BlockInfo.
struct Block {
  const BlockInfo* info = nullptr;
  std::string_view bytes;
};

/// Keeps the set bits whose code lies in [least, least + span], or with `inside` false those whose code does not.
/// Words that are zero cost no read. For packings of 4 bits and more. Returns whether any bit is left.
bool keep_codes(const Block& block, Key least, Key span, bool inside, Mask mask);

/// A range of keys, as codes of one block of a sketch. The buckets in `edges` also hold keys outside the range.
struct BucketTest {
  std::uint8_t least = 0;
  std::uint8_t span = 0;
  std::array<std::uint8_t, 2> edges{};
};

/// Works like keep_codes(), but also keeps the rows in an edge bucket, prefetches their `keys`, and writes their
/// positions to `unsettled`, which needs room for one more than all rows. Returns the number of those rows.
std::size_t keep_buckets(const Block& sketch, const Block& keys, BucketTest test, bool inside, Mask mask,
                         std::uint32_t* unsettled);

/// Holds a range of one column's buckets for each of 16 strips, which are groups of another column's buckets.
struct BucketRanges {
  std::array<std::uint8_t, 16> least{};
  std::array<std::uint8_t, 16> greatest{};

  void set(std::size_t strip, std::size_t begin, std::size_t end) {
    least[strip] = begin == end ? 1 : begin;
    greatest[strip] = begin == end ? 0 : end - 1;
  }
};

/// A block's buckets, each of which is a code plus `base`.
struct Buckets {
  const std::uint8_t* codes = nullptr;
  std::uint8_t base = 0;
};

/// Keeps the set bits whose pair of buckets is `possible`, and writes to `unsettled` those of them not `certain`. A
/// row's strip is its first bucket shifted right by `strip_shift`, or 15 if that is more.
void keep_in_band(Buckets first, int strip_shift, Buckets second, const BucketRanges& possible,
                  const BucketRanges& certain, Mask mask, std::uint64_t* unsettled);

/// Keeps the set bits that are set, or with `inside` false clear, in `bits`. Returns whether any bit is left.
bool keep_bits(const std::uint64_t* bits, bool inside, Mask mask);

std::size_t count_bits(std::span<const std::uint64_t> mask);

/// Writes the indices of the set bits, and returns their number. `out` needs room for 8 more.
std::size_t positions_of(Mask mask, std::uint32_t* out);

/// Writes the keys at ascending `positions` to `out`. The packing must have at least 1 bit.
void gather_keys(const Block& block, std::span<const std::uint32_t> positions, Key* out);

/// Writes only the low 32 bits of the keys at `positions`.
void gather_keys(const Block& block, std::span<const std::uint32_t> positions, std::uint32_t* out);

/// Writes `count` codes from `first` on, truncated to 32 bits, plus `base`. The packing must have at least 1 bit.
void unpack_codes(const Block& block, std::uint32_t base, std::size_t first, std::size_t count, std::uint32_t* out);

void unpack_bytes(const Block& block, std::size_t count, std::uint8_t* out);

/// Decodes keys to doubles. Integers must fit in an int64.
void keys_to_reals(Coding coding, std::span<const Key> keys, double* out);
/// Decodes doubles from the low 32 bits of keys. The column must hold floats, or integers that fit in an int32.
void narrow_keys_to_reals(Coding coding, std::span<const std::uint32_t> keys, double* out);

/// The arrays given to the next two kernels must have room for this many values, whatever `count` is.
inline constexpr std::size_t kFormulaRows = 256;

/// Applies a link, kAnd, kOr, kNegate or kAbs to each element; kMath means the square root. True is 1, and false is 0.
void compute(expr::Op op, const double* a, const double* b, std::size_t count, double* out);
/// Sets a bit for each value that is not zero. The last word's bits past `count` are arbitrary.
void nonzero_bits(const double* values, std::size_t count, std::uint64_t* bits);

/// Splits `bits` into runs of `lengths`, and writes how many bits of each are set. `bits` needs two words of padding.
void count_runs(const std::uint64_t* bits, std::span<const std::uint32_t> lengths, std::uint32_t* out);

/// Returns the name of the instruction set in use, such as "AVX2".
std::string vector_target();

}  // namespace skimdex::tag_index
