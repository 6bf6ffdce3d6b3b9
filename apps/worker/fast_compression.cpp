// Most of the time to write a skim goes into compression, and the same formats can be written several times as fast as
// ROOT does. It has no hook for that, so this program's function takes the place of the one in ROOT's library.
#include <RZip.h>
#include <dlfcn.h>
#include <libdeflate.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <memory>

#include "base/literal_deflate.h"
#include "rootio/skim/compressed_basket.h"
#include "rootio/skim/entry_conversion.h"

namespace {

using Algorithm = ROOT::RCompressionSetting::EAlgorithm;

/// ROOT's block header has two letters, the method, and the compressed and uncompressed sizes in three bytes each.
constexpr int kHeaderBytes = 9;
constexpr int kMaxBytes = 0xffffff;
constexpr int kHighestLevel = 9;

struct Release {
  void operator()(libdeflate_compressor* compressor) const { libdeflate_free_compressor(compressor); }
  void operator()(ZSTD_CCtx* context) const { ZSTD_freeCCtx(context); }
};

libdeflate_compressor* compressor_for(int level) {
  thread_local std::array<std::unique_ptr<libdeflate_compressor, Release>, kHighestLevel + 1> compressors;
  if (!compressors[level]) compressors[level].reset(libdeflate_alloc_compressor(level));
  return compressors[level].get();
}

/// Returns whether matching repeated strings gains less than 3% over Huffman coding alone, in each of two samples.
bool is_noise(std::string_view plain) {
  constexpr std::size_t kSampleBytes = 12 << 10;
  if (plain.size() < 10 * kSampleBytes) return false;
  std::array<char, 2 * kSampleBytes> compressed;
  return std::ranges::all_of(std::array{1, 3}, [&](int quarters) {
    const std::string_view sample = plain.substr(plain.size() / 4 * quarters, kSampleBytes);
    const std::size_t with_repeats = libdeflate_deflate_compress(compressor_for(1), sample.begin(), sample.size(),
                                                                 compressed.data(), compressed.size());
    return 100 * with_repeats > 97 * skimdex::deflate_as_literals(sample).size();
  });
}

/// Returns the size of the zlib stream, or 0 if it does not fit.
std::size_t compress_zlib(std::string_view plain, int level, std::span<char> room) {
  if (compressor_for(level) == nullptr) return 0;
  if (level > 1 || !is_noise(plain))
    return libdeflate_zlib_compress(compressor_for(level), plain.begin(), plain.size(), room.data(), room.size());
  constexpr std::string_view kZlibHeader = "\x78\x01";
  const skimdex::Buffer<char> body = skimdex::deflate_as_literals(plain);
  const std::size_t size = kZlibHeader.size() + body.size() + sizeof(std::uint32_t);
  if (size > room.size()) return 0;
  char* end = std::ranges::copy(body, std::ranges::copy(kZlibHeader, room.data()).out).out;
  skimdex::rootio::store_big_endian(libdeflate_adler32(1, plain.begin(), plain.size()), end);
  return size;
}

/// ROOT doubles the level. Up to its usual one, that takes over twice as long for 1% of the size, so only higher
/// levels are doubled here. Returns 0 if the frame does not fit.
std::size_t compress_zstd(std::string_view plain, int level, std::span<char> room) {
  constexpr int kUsualLevel = 5;
  thread_local const std::unique_ptr<ZSTD_CCtx, Release> kContext(ZSTD_createCCtx());
  if (!kContext) return 0;
  const std::size_t size = ZSTD_compressCCtx(kContext.get(), room.data(), room.size(), plain.data(), plain.size(),
                                             level <= kUsualLevel ? level : 2 * level);
  return ZSTD_isError(size) != 0 ? 0 : size;
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming,bugprone-reserved-identifier): ROOT's name
extern "C" void R__zipMultipleAlgorithm(int level, int* size, const char* source, int* room, char* target, int* written,
                                        Algorithm::EValues algorithm) {
  const std::string_view plain(source, *size);
  if (const auto compressed = skimdex::rootio::CompressedBasket::find({plain, algorithm, level})) {
    *written = static_cast<int>(std::ranges::copy(*compressed, target).out - target);
    return;
  }
  const bool is_zstd = algorithm == Algorithm::kZSTD;
  const bool is_ordinary = (algorithm == Algorithm::kZLIB || is_zstd) && level >= 1 && level <= kHighestLevel &&
                           *size > kHeaderBytes + 1 && *size <= kMaxBytes && *room > kHeaderBytes;
  if (!is_ordinary) {
    static const auto kOriginal = reinterpret_cast<decltype(&R__zipMultipleAlgorithm)>(::dlsym(RTLD_NEXT, __func__));
    return kOriginal(level, size, source, room, target, written, algorithm);
  }
  const std::size_t body_room = std::min(*room - kHeaderBytes, kMaxBytes);
  const auto compressed =
      static_cast<int>((is_zstd ? compress_zstd : compress_zlib)(plain, level, {target + kHeaderBytes, body_room}));
  // With 0, ROOT stores the bytes as they are.
  *written = compressed == 0 ? 0 : kHeaderBytes + compressed;
  std::ranges::copy(std::string_view(is_zstd ? "ZS\x01" : "ZL\x08"), target);
  for (int i = 0; i < 3; ++i) {
    target[3 + i] = static_cast<char>(compressed >> (8 * i));
    target[6 + i] = static_cast<char>(*size >> (8 * i));
  }
}
