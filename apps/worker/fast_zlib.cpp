// Most of the time to write a skim goes into zlib, and libdeflate writes the same format several times as fast. ROOT
// has no hook for that, so this program's function takes the place of the one in ROOT's library.
#include <RZip.h>
#include <dlfcn.h>
#include <libdeflate.h>

#include <algorithm>
#include <array>
#include <memory>

namespace {

using Algorithm = ROOT::RCompressionSetting::EAlgorithm;

/// "ZL", the method, and the sizes after and before in three bytes each.
constexpr int kHeaderBytes = 9;
constexpr int kMostBytes = 0xffffff;
constexpr int kHighestLevel = 9;

struct Release {
  void operator()(libdeflate_compressor* compressor) const { libdeflate_free_compressor(compressor); }
};

libdeflate_compressor* compressor_for(int level) {
  thread_local std::array<std::unique_ptr<libdeflate_compressor, Release>, kHighestLevel + 1> compressors;
  if (!compressors[level]) compressors[level].reset(libdeflate_alloc_compressor(level));
  return compressors[level].get();
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming,bugprone-reserved-identifier): ROOT's name
extern "C" void R__zipMultipleAlgorithm(int level, int* size, const char* source, int* room, char* target, int* written,
                                        Algorithm::EValues algorithm) {
  const bool is_ordinary = algorithm == Algorithm::kZLIB && level >= 1 && level <= kHighestLevel &&
                           *size > kHeaderBytes + 1 && *size <= kMostBytes && *room > kHeaderBytes;
  libdeflate_compressor* compressor = is_ordinary ? compressor_for(level) : nullptr;
  if (compressor == nullptr) {
    static const auto kRoots = reinterpret_cast<decltype(&R__zipMultipleAlgorithm)>(::dlsym(RTLD_NEXT, __func__));
    return kRoots(level, size, source, room, target, written, algorithm);
  }
  const auto packed = static_cast<int>(libdeflate_zlib_compress(compressor, source, *size, target + kHeaderBytes,
                                                                std::min(*room - kHeaderBytes, kMostBytes)));
  // With 0, ROOT stores the bytes as they are.
  *written = packed == 0 ? 0 : kHeaderBytes + packed;
  target[0] = 'Z';
  target[1] = 'L';
  target[2] = 8;
  for (int i = 0; i < 3; ++i) {
    target[3 + i] = static_cast<char>(packed >> (8 * i));
    target[6 + i] = static_cast<char>(*size >> (8 * i));
  }
}
