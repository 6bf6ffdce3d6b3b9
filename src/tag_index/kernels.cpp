#include "tag_index/kernels.h"

#include "tag_index/packing_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tag_index/kernels.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace skimdex::tag_index::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// The hardware's own prefetch stops at each page and at each skipped word.
constexpr std::size_t kPrefetchBytes = 2048;
constexpr std::size_t kLineBytes = 64;

/// Calls `visit(word)` for at least the words of `mask` that are not zero. `fetch(word, offset)` prefetches what lies
/// `offset` bytes past a word's data.
template <typename Fetch, typename Visit>
HWY_INLINE void for_each_open_word(Mask mask, Fetch fetch, Visit visit) {
  constexpr std::size_t kWordsAtOnce = words_for(kBlockRows);
  for (std::size_t first = 0; first < mask.size(); first += kWordsAtOnce) {
    const std::size_t end = std::min(mask.size(), first + kWordsAtOnce);
    std::size_t open = 0;
    for (std::size_t word = first; word < end; ++word) open += mask[word] != 0 ? 1 : 0;
    // Where many words are not zero, a branch for each word would often be mispredicted.
    if (3 * open > end - first) {
      for (std::size_t word = first; word < end; ++word) {
        fetch(word, kPrefetchBytes);
        visit(word);
      }
      continue;
    }
    std::array<std::uint32_t, kWordsAtOnce> words;
    open = 0;
    for (std::size_t word = first; word < end; ++word) {
      words[open] = word;
      open += mask[word] != 0 ? 1 : 0;
    }
    for (std::size_t i = 0; i < open; ++i) fetch(words[i], 0);
    for (std::size_t i = 0; i < open; ++i) visit(words[i]);
  }
}

/// `group(word)` returns the address of a word's 64 codes. `extract(word, vector)` isolates them in the loaded bytes.
template <typename T, typename Group, typename Extract>
HWY_INLINE bool keep_range(Group group, Extract extract, T least, T span, bool inside, Mask mask) {
  const hn::CappedTag<T, 64> d;
  const hn::RebindToSigned<decltype(d)> signed_d;
  // Shifting the range to the bottom of the signed numbers leaves one subtraction and one signed comparison.
  constexpr auto kSign = static_cast<T>(T{1} << (8 * sizeof(T) - 1));
  const auto start = hn::Set(d, static_cast<T>(least ^ kSign));
  const auto limit = hn::BitCast(signed_d, hn::Set(d, static_cast<T>(span ^ kSign)));
  const std::uint64_t flip = inside ? ~std::uint64_t{0} : 0;
  std::uint64_t any = 0;
  const auto fetch = [&](std::size_t word, std::size_t offset) HWY_ATTR {
    for (std::size_t line = 0; line < sizeof(T); ++line)
      hwy::Prefetch(reinterpret_cast<const char*>(group(word)) + offset + line * kLineBytes);
  };
  for_each_open_word(mask, fetch, [&](std::size_t word) HWY_ATTR {
    const T* codes = group(word);
    std::uint64_t outside = 0;
    HWY_UNROLL(8)
    for (std::size_t i = 0; i < 64; i += hn::Lanes(d)) {
      const auto shifted = hn::BitCast(signed_d, hn::Sub(extract(word, hn::LoadU(d, codes + i)), start));
      outside |= hn::BitsFromMask(signed_d, hn::Gt(shifted, limit)) << i;
    }
    any |= mask[word] &= outside ^ flip;
  });
  return any != 0;
}

template <typename T>
bool keep_whole(const Block& block, Key least, Key span, bool inside, Mask mask) {
  const T* codes = values_in<T>(block.bytes).data();
  return keep_range<T>([codes](std::size_t word) HWY_ATTR { return codes + 64 * word; },
                       [](std::size_t, auto vector) HWY_ATTR { return vector; }, least, span, inside, mask);
}

bool keep_nibbles(const Block& block, Key least, Key span, bool inside, Mask mask) {
  const std::uint8_t* codes = values_in<std::uint8_t>(block.bytes).data();
  const auto nibble = [](std::size_t word, auto vector) HWY_ATTR {
    return word % 2 == 0 ? hn::And(vector, hn::Set(hn::DFromV<decltype(vector)>(), 15)) : hn::ShiftRight<4>(vector);
  };
  return keep_range<std::uint8_t>([codes](std::size_t word) HWY_ATTR { return codes + 64 * (word / 2); }, nibble, least,
                                  span, inside, mask);
}

/// Calls `visitor(code_at, address_of)` with two functions of a position.
template <typename Visitor>
HWY_INLINE void visit_codes(const Block& block, Visitor visitor) {
  const std::uint8_t* bytes = values_in<std::uint8_t>(block.bytes).data();
  const auto whole = [&]<typename T>(T) HWY_ATTR {
    const T* codes = values_in<T>(block.bytes).data();
    visitor([codes](std::size_t at) HWY_ATTR { return codes[at]; },
            [codes](std::size_t at) HWY_ATTR { return codes + at; });
  };
  switch (block.info->packing) {
    case Packing::kBits1:
      return visitor([bytes](std::size_t at) HWY_ATTR { return (bytes[at / 8] >> (at % 8)) & 1U; },
                     [bytes](std::size_t at) HWY_ATTR { return bytes + at / 8; });
    case Packing::kBits4:
      return visitor([bytes](std::size_t at)
                         HWY_ATTR { return (bytes[at / 128 * 64 + at % 64] >> (at / 16 & 4)) & 15U; },
                     [bytes](std::size_t at) HWY_ATTR { return bytes + at / 128 * 64; });
    case Packing::kBits8: return whole(std::uint8_t{});
    case Packing::kBits16: return whole(std::uint16_t{});
    case Packing::kBits32: return whole(std::uint32_t{});
    default: return whole(std::uint64_t{});
  }
}

bool keep_codes(const Block& block, Key least, Key span, bool inside, Mask mask) {
  switch (block.info->packing) {
    case Packing::kBits4: return keep_nibbles(block, least, span, inside, mask);
    case Packing::kBits8: return keep_whole<std::uint8_t>(block, least, span, inside, mask);
    case Packing::kBits16: return keep_whole<std::uint16_t>(block, least, span, inside, mask);
    case Packing::kBits32: return keep_whole<std::uint32_t>(block, least, span, inside, mask);
    default: return keep_whole<std::uint64_t>(block, least, span, inside, mask);
  }
}

std::size_t keep_buckets(const Block& sketch, const Block& keys, BucketTest test, bool inside, Mask mask,
                         std::uint32_t* unsettled) {
  const hn::CappedTag<std::uint8_t, 64> d;
  const hn::RebindToSigned<decltype(d)> signed_d;
  const auto start = hn::Set(d, static_cast<std::uint8_t>(test.least ^ 0x80));
  const auto limit = hn::BitCast(signed_d, hn::Set(d, static_cast<std::uint8_t>(test.span ^ 0x80)));
  const auto first_edge = hn::Set(d, test.edges[0]);
  const auto second_edge = hn::Set(d, test.edges[1]);
  const std::uint8_t* codes = values_in<std::uint8_t>(sketch.bytes).data();
  const char* key_codes = keys.bytes.data();
  const std::size_t key_bytes = bits_of(keys.info->packing) / 8;
  const std::uint64_t flip = inside ? ~std::uint64_t{0} : 0;
  std::uint32_t* next = unsettled;
  const auto fetch = [&](std::size_t word, std::size_t offset) HWY_ATTR { hwy::Prefetch(codes + 64 * word + offset); };
  for_each_open_word(mask, fetch, [&](std::size_t word) HWY_ATTR {
    std::uint64_t outside = 0;
    std::uint64_t on_edge = 0;
    HWY_UNROLL(4)
    for (std::size_t i = 0; i < 64; i += hn::Lanes(d)) {
      const auto vector = hn::LoadU(d, codes + 64 * word + i);
      outside |= hn::BitsFromMask(signed_d, hn::Gt(hn::BitCast(signed_d, hn::Sub(vector, start)), limit)) << i;
      on_edge |= hn::BitsFromMask(d, hn::Or(hn::Eq(vector, first_edge), hn::Eq(vector, second_edge))) << i;
    }
    on_edge &= mask[word];
    mask[word] = (mask[word] & (outside ^ flip)) | on_edge;
    // A position is always written, since a branch on whether there is one would often be mispredicted.
    do {
      const std::size_t found = on_edge != 0 ? 1 : 0;
      *next = 64 * word + hwy::Num0BitsBelowLS1Bit_Nonzero64(on_edge | std::uint64_t{1} << 63);
      hwy::Prefetch(key_codes + (*next * key_bytes & -found));
      next += found;
      on_edge &= on_edge - 1;
    } while (HWY_UNLIKELY(on_edge != 0));
  });
  return next - unsettled;
}

void keep_in_band(Buckets first, int strip_shift, Buckets second, const BucketRanges& possible,
                  const BucketRanges& certain, Mask mask, std::uint64_t* HWY_RESTRICT unsettled) {
  const std::uint8_t* across = first.codes;
  const std::uint8_t* along = second.codes;
  const hn::CappedTag<std::uint8_t, 64> d;
  const auto first_base = hn::Set(d, first.base);
  const auto second_base = hn::Set(d, second.base);
  const auto holds = [&](const BucketRanges& ranges, auto strip, auto bucket) HWY_ATTR {
#if HWY_TARGET == HWY_SCALAR
    const auto least = hn::Set(d, ranges.least[hn::GetLane(strip)]);
    const auto greatest = hn::Set(d, ranges.greatest[hn::GetLane(strip)]);
#else
    const auto least = hn::TableLookupBytes(hn::LoadDup128(d, ranges.least.data()), strip);
    const auto greatest = hn::TableLookupBytes(hn::LoadDup128(d, ranges.greatest.data()), strip);
#endif
    return hn::BitsFromMask(
        d, hn::Eq(hn::Or(hn::SaturatedSub(least, bucket), hn::SaturatedSub(bucket, greatest)), hn::Zero(d)));
  };
  const auto fetch = [&](std::size_t word, std::size_t offset) HWY_ATTR {
    hwy::Prefetch(across + 64 * word + offset);
    hwy::Prefetch(along + 64 * word + offset);
  };
  std::fill_n(unsettled, mask.size(), 0);
  for_each_open_word(mask, fetch, [&](std::size_t word) HWY_ATTR {
    std::uint64_t may_pass = 0;
    std::uint64_t passes = 0;
    HWY_UNROLL(4)
    for (std::size_t i = 0; i < 64; i += hn::Lanes(d)) {
      const auto strip = hn::Min(
          hn::ShiftRightSame(hn::Add(hn::LoadU(d, across + 64 * word + i), first_base), strip_shift), hn::Set(d, 15));
      const auto bucket = hn::Add(hn::LoadU(d, along + 64 * word + i), second_base);
      may_pass |= holds(possible, strip, bucket) << i;
      passes |= holds(certain, strip, bucket) << i;
    }
    unsettled[word] = (mask[word] &= may_pass) & ~passes;
  });
}

bool keep_bits(const std::uint64_t* HWY_RESTRICT bits, bool inside, Mask mask) {
  const std::uint64_t flip = inside ? 0 : ~std::uint64_t{0};
  std::uint64_t any = 0;
  for (std::size_t word = 0; word < mask.size(); ++word) any |= mask[word] &= bits[word] ^ flip;
  // In a stream, the next block follows this one in memory.
  for (std::size_t word = 0; word < mask.size(); word += kLineBytes / 8) hwy::Prefetch(bits + mask.size() + word);
  return any != 0;
}

std::pair<Key, Key> bounds_of(std::span<const Key> keys) {
  const hn::ScalableTag<Key> d;
  // Two pairs of bounds hide the latency of comparing.
  auto least = hn::Set(d, keys[0]);
  auto greatest = least;
  auto other_least = least;
  auto other_greatest = least;
  std::size_t i = 0;
  for (; i + 2 * hn::Lanes(d) <= keys.size(); i += 2 * hn::Lanes(d)) {
    const auto first = hn::LoadU(d, &keys[i]);
    const auto second = hn::LoadU(d, &keys[i + hn::Lanes(d)]);
    least = hn::Min(least, first);
    greatest = hn::Max(greatest, first);
    other_least = hn::Min(other_least, second);
    other_greatest = hn::Max(other_greatest, second);
  }
  std::pair bounds(hn::ReduceMin(d, hn::Min(least, other_least)), hn::ReduceMax(d, hn::Max(greatest, other_greatest)));
  for (const Key key : keys.subspan(i)) bounds = {std::min(bounds.first, key), std::max(bounds.second, key)};
  return bounds;
}

template <typename Code>
void pack_as(std::span<const Key> keys, Key least, char* out) {
  auto* HWY_RESTRICT codes = reinterpret_cast<Code*>(out);
  const Key* HWY_RESTRICT from = keys.data();
  for (std::size_t i = 0, count = keys.size(); i < count; ++i) codes[i] = static_cast<Code>(from[i] - least);
}

void pack_codes(std::span<const Key> keys, Key least, Packing packing, char* out) {
  switch (packing) {
    case Packing::kBits8: return pack_as<std::uint8_t>(keys, least, out);
    case Packing::kBits16: return pack_as<std::uint16_t>(keys, least, out);
    case Packing::kBits32: return pack_as<std::uint32_t>(keys, least, out);
    case Packing::kBits64: return pack_as<std::uint64_t>(keys, least, out);
    default: break;
  }
  // Each group of 128 has its first half in the low bits of 64 bytes, and its second in their high bits.
  for (std::size_t first = 0; first < keys.size(); first += 128) {
    std::array<char, 128> codes{};
    pack_as<std::uint8_t>(keys.subspan(first, std::min(codes.size(), keys.size() - first)), least, codes.data());
    for (std::size_t i = 0; i < 64; ++i) out[first / 2 + i] = static_cast<char>(codes[i] | codes[64 + i] << 4);
  }
}

std::size_t count_bits(std::span<const std::uint64_t> mask) {
  std::size_t count = 0;
  for (const std::uint64_t word : mask) count += hwy::PopCount(word);
  return count;
}

std::size_t positions_of(Mask mask, std::uint32_t* out) {
  std::uint32_t* next = out;
  const auto fetch_nothing = [](std::size_t, std::size_t) HWY_ATTR {};
  for_each_open_word(mask, fetch_nothing, [&](std::size_t word) HWY_ATTR {
    std::uint64_t bits = mask[word];
    std::uint32_t* const end = next + hwy::PopCount(bits);
    // Four positions are written at a time, needed or not: a branch for each bit would be mispredicted once a word.
    do {
      HWY_UNROLL(4)
      for (int i = 0; i < 4; ++i, bits &= bits - 1)
        *next++ = 64 * word + hwy::Num0BitsBelowLS1Bit_Nonzero64(bits | std::uint64_t{1} << 63);
    } while (next < end);
    next = end;
  });
  return next - out;
}

template <typename T>
HWY_INLINE void gather(const Block& block, std::span<const std::uint32_t> positions, T* HWY_RESTRICT out) {
  constexpr std::size_t kAhead = 32;
  const auto least = static_cast<T>(block.info->least);
  visit_codes(block, [&](auto code_at, auto address_of) HWY_ATTR {
    for (const std::uint32_t position : positions.first(std::min(kAhead, positions.size())))
      hwy::Prefetch(address_of(position));
    std::size_t i = 0;
    for (; i + kAhead < positions.size(); ++i) {
      hwy::Prefetch(address_of(positions[i + kAhead]));
      out[i] = least + code_at(positions[i]);
    }
    for (; i < positions.size(); ++i) out[i] = least + code_at(positions[i]);
  });
}

void gather_keys(const Block& block, std::span<const std::uint32_t> positions, Key* out) {
  gather(block, positions, out);
}

void gather_low_keys(const Block& block, std::span<const std::uint32_t> positions, std::uint32_t* out) {
  gather(block, positions, out);
}

template <typename T>
HWY_INLINE void unpack(const Block& block, T base, std::size_t first, std::size_t count, T* HWY_RESTRICT out) {
  std::size_t done = 0;
  if (block.info->packing == Packing::kBits4 && first % 128 == 0) {
    const std::uint8_t* bytes = values_in<std::uint8_t>(block.bytes).data() + first / 2;
    for (; done + 128 <= count; done += 128, bytes += 64) {
      hwy::Prefetch(bytes + kPrefetchBytes);
      for (std::size_t i = 0; i < 64; ++i) {
        out[done + i] = base + (bytes[i] & 15U);
        out[done + 64 + i] = base + (bytes[i] >> 4);
      }
    }
  }
  visit_codes(block, [&](auto code_at, auto) HWY_ATTR {
    for (std::size_t i = done; i < count; ++i) out[i] = base + static_cast<T>(code_at(first + i));
  });
}

void unpack_codes(const Block& block, std::uint32_t base, std::size_t first, std::size_t count, std::uint32_t* out) {
  unpack(block, base, first, count, out);
}

void unpack_bytes(const Block& block, std::size_t count, std::uint8_t* out) {
  unpack(block, std::uint8_t{0}, 0, count, out);
}

void count_runs(const std::uint64_t* bits, std::span<const std::uint32_t> lengths, std::uint32_t* HWY_RESTRICT out) {
  constexpr std::uint32_t kBitsInOneLoad = 56;
  const auto count_from = [bytes = reinterpret_cast<const char*>(bits)](std::size_t at, std::uint32_t length) HWY_ATTR {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes + at / 8, sizeof word);
    return hwy::PopCount((word >> (at % 8)) & ((std::uint64_t{1} << length) - 1));
  };
  std::size_t at = 0;
  for (std::size_t row = 0; row < lengths.size(); ++row) {
    std::uint32_t length = lengths[row];
    std::uint32_t count = 0;
    for (; HWY_UNLIKELY(length > kBitsInOneLoad); length -= kBitsInOneLoad, at += kBitsInOneLoad) {
      count += count_from(at, kBitsInOneLoad);
    }
    out[row] = count + count_from(at, length);
    at += length;
  }
}

const char* target_name() { return hwy::TargetName(HWY_TARGET); }

}  // namespace
}  // namespace skimdex::tag_index::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace skimdex::tag_index {

HWY_EXPORT(keep_codes);
HWY_EXPORT(keep_bits);
HWY_EXPORT(bounds_of);
HWY_EXPORT(pack_codes);
HWY_EXPORT(count_bits);
HWY_EXPORT(positions_of);
HWY_EXPORT(gather_keys);
HWY_EXPORT(unpack_codes);
HWY_EXPORT(unpack_bytes);
HWY_EXPORT(keep_buckets);
HWY_EXPORT(keep_in_band);
HWY_EXPORT(gather_low_keys);
HWY_EXPORT(count_runs);
HWY_EXPORT(target_name);

bool keep_codes(const Block& block, Key least, Key span, bool inside, Mask mask) {
  return HWY_DYNAMIC_DISPATCH(keep_codes)(block, least, span, inside, mask);
}

std::size_t keep_buckets(const Block& sketch, const Block& keys, BucketTest test, bool inside, Mask mask,
                         std::uint32_t* unsettled) {
  return HWY_DYNAMIC_DISPATCH(keep_buckets)(sketch, keys, test, inside, mask, unsettled);
}

void keep_in_band(Buckets first, int strip_shift, Buckets second, const BucketRanges& possible,
                  const BucketRanges& certain, Mask mask, std::uint64_t* unsettled) {
  HWY_DYNAMIC_DISPATCH(keep_in_band)(first, strip_shift, second, possible, certain, mask, unsettled);
}

void unpack_bytes(const Block& block, std::size_t count, std::uint8_t* out) {
  HWY_DYNAMIC_DISPATCH(unpack_bytes)(block, count, out);
}

void gather_keys(const Block& block, std::span<const std::uint32_t> positions, std::uint32_t* out) {
  HWY_DYNAMIC_DISPATCH(gather_low_keys)(block, positions, out);
}

bool keep_bits(const std::uint64_t* bits, bool inside, Mask mask) {
  return HWY_DYNAMIC_DISPATCH(keep_bits)(bits, inside, mask);
}

std::pair<Key, Key> bounds_of(std::span<const Key> keys) { return HWY_DYNAMIC_DISPATCH(bounds_of)(keys); }

void pack_codes(std::span<const Key> keys, Key least, Packing packing, char* out) {
  HWY_DYNAMIC_DISPATCH(pack_codes)(keys, least, packing, out);
}

std::size_t count_bits(std::span<const std::uint64_t> mask) { return HWY_DYNAMIC_DISPATCH(count_bits)(mask); }

std::size_t positions_of(Mask mask, std::uint32_t* out) { return HWY_DYNAMIC_DISPATCH(positions_of)(mask, out); }

void gather_keys(const Block& block, std::span<const std::uint32_t> positions, Key* out) {
  HWY_DYNAMIC_DISPATCH(gather_keys)(block, positions, out);
}

void unpack_codes(const Block& block, std::uint32_t base, std::size_t first, std::size_t count, std::uint32_t* out) {
  HWY_DYNAMIC_DISPATCH(unpack_codes)(block, base, first, count, out);
}

void count_runs(const std::uint64_t* bits, std::span<const std::uint32_t> lengths, std::uint32_t* out) {
  HWY_DYNAMIC_DISPATCH(count_runs)(bits, lengths, out);
}

std::string vector_target() { return HWY_DYNAMIC_DISPATCH(target_name)(); }

}  // namespace skimdex::tag_index
#endif
