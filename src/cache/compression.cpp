#include "cache/compression.h"

#include <zstd.h>

#include "base/fail.h"

namespace skimdex::cache {
namespace {

constexpr int kZstdLevel = 1;
/// Four bytes of Zstandard stand for at most a block of 128 KiB, so a frame that claims more is damaged.
constexpr std::uint64_t kMaxExpansion = 1 << 15;

}  // namespace

std::string compress(std::string_view plain) {
  Buffer<char> compressed(ZSTD_compressBound(plain.size()));
  const std::size_t size = ZSTD_compress(compressed.data(), compressed.size(), plain.data(), plain.size(), kZstdLevel);
  if (ZSTD_isError(size) != 0) fail(ErrorCode::kFailed, "cannot compress events: {}", ZSTD_getErrorName(size));
  return {compressed.data(), size};
}

Buffer<char> decompress(std::string_view compressed) {
  const auto size = ZSTD_getFrameContentSize(compressed.data(), compressed.size());
  Buffer<char> plain(size > kMaxExpansion * compressed.size() ? 0 : size);
  if (ZSTD_decompress(plain.data(), plain.size(), compressed.data(), compressed.size()) != size)
    fail(ErrorCode::kDamaged, "stored events cannot be decompressed");
  return plain;
}

}  // namespace skimdex::cache
