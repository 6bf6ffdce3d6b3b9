#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace skimdex::inline base {

/// Returns the 64-bit XXH3 hash of `bytes`, with seed 0. Uses AVX2 if the CPU has it.
std::uint64_t checksum(std::string_view bytes);

/// Returns the CRC-32 of `bytes`, continuing from the CRC `before`. It is for formats that other programs read.
std::uint32_t crc_of(std::string_view bytes, std::uint32_t before = 0);

/// Returns the 128-bit XXH3 hash of `bytes` as 32 hex digits, to name an object by its content.
std::string digest(std::string_view bytes);
/// Returns the hash of digest() as its high and low 64 bits.
std::pair<std::uint64_t, std::uint64_t> digest_halves(std::string_view bytes);

/// Returns 32 random hex digits, as a name that no other writer will choose.
std::string unique_name();

}  // namespace skimdex::inline base
