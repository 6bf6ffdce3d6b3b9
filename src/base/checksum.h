#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace skimdex {

/// XXH3, 64 bits, seed 0, on the CPU's widest vectors.
std::uint64_t checksum(std::string_view bytes);

/// CRC-32, for formats that other programs read.
std::uint32_t crc_of(std::string_view bytes, std::uint32_t before = 0);

/// XXH3, 128 bits, as 32 hex digits: a name for content.
std::string digest(std::string_view bytes);
/// The same as two numbers, the high one first.
std::pair<std::uint64_t, std::uint64_t> digest_halves(std::string_view bytes);

/// 32 random hex digits: a name that no other writer will choose.
std::string unique_name();

}  // namespace skimdex
