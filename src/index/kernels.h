// The inner loops of a scan, compiled for each vector target and chosen at run time.
#pragma once

#include <span>
#include <string>

#include "index/layout.h"

namespace skimdex {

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

/// Keeps the set bits that are set, or with `inside` false clear, in `bits`. Returns whether any bit is left.
bool keep_bits(const std::uint64_t* bits, bool inside, Mask mask);

std::size_t count_bits(Mask mask);

/// Writes the indices of the set bits, and returns their number. `out` needs room for 8 more.
std::size_t positions_of(Mask mask, std::uint32_t* out);

/// The keys at ascending `positions`. For packings of 1 bit and more.
void gather_keys(const Block& block, std::span<const std::uint32_t> positions, Key* out);

/// The first `count` codes, cut to 32 bits, plus `base`. For packings of 1 bit and more.
void unpack_codes(const Block& block, std::uint32_t base, std::size_t count, std::uint32_t* out);

void keys_to_reals(Coding coding, std::span<const Key> keys, double* out);

/// For each of `lengths`, how many of the next that many bits are set. `bits` needs two words past its last bit.
void count_runs(const std::uint64_t* bits, std::span<const std::uint32_t> lengths, std::uint32_t* out);

/// The target in use, such as "AVX2".
std::string vector_target();

}  // namespace skimdex
