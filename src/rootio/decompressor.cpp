#include "rootio/decompressor.h"

#include <RZip.h>
#include <libdeflate.h>
#include <zstd.h>

#include "base/fail.h"

namespace skimdex::rootio {
namespace {

constexpr std::size_t kBlockHeaderBytes = 9;
constexpr std::size_t kLz4ChecksumBytes = 8;

std::size_t three_byte_size(const char* bytes) {
  std::uint32_t size = 0;
  std::memcpy(&size, bytes, 3);
  return size;
}

}  // namespace

void Decompressor::Release::operator()(libdeflate_decompressor* context) const {
  libdeflate_free_decompressor(context);
}
void Decompressor::Release::operator()(ZSTD_DCtx_s* context) const { ZSTD_freeDCtx(context); }

void Decompressor::decompress(std::string_view compressed, std::size_t size, Buffer<char>& plain) {
  plain.clear();
  while (plain.size() < size && compressed.size() > kBlockHeaderBytes) {
    const std::size_t block_size = kBlockHeaderBytes + three_byte_size(compressed.data() + 3);
    const std::size_t plain_size = three_byte_size(compressed.data() + 6);
    if (block_size > compressed.size() || plain_size == 0 || plain_size > size - plain.size()) break;
    if (!decompress_block(compressed.substr(0, block_size), {plain.extend(plain_size), plain_size})) {
      fail(ErrorCode::kDamaged, "it does not decompress");
    }
    compressed.remove_prefix(block_size);
  }
  if (plain.size() != size) fail(ErrorCode::kDamaged, "its compressed blocks have the wrong sizes");
}

bool Decompressor::decompress_block(std::string_view block, std::span<char> plain) {
  const std::string_view body = block.substr(kBlockHeaderBytes);
  if (block.starts_with("ZL")) {
    if (!zlib_) zlib_.reset(libdeflate_alloc_decompressor());
    if (!zlib_) throw std::bad_alloc();
    return libdeflate_zlib_decompress(zlib_.get(), body.data(), body.size(), plain.data(), plain.size(), nullptr) ==
           LIBDEFLATE_SUCCESS;
  }
  if (block.starts_with("ZS")) {
    if (!zstd_) zstd_.reset(ZSTD_createDCtx());
    if (!zstd_) throw std::bad_alloc();
    return ZSTD_decompressDCtx(zstd_.get(), plain.data(), plain.size(), body.data(), body.size()) == plain.size();
  }
  const bool is_lz4 = block.starts_with("L4") && body.size() > kLz4ChecksumBytes;
  if (!is_lz4 && !block.starts_with("XZ") && !block.starts_with("CS")) return false;
  int block_size = static_cast<int>(block.size());
  int plain_size = static_cast<int>(plain.size());
  int written = 0;
  R__unzip(&block_size, reinterpret_cast<const unsigned char*>(block.data()), &plain_size,
           reinterpret_cast<unsigned char*>(plain.data()), &written);
  return std::cmp_equal(written, plain.size());
}

}  // namespace skimdex::rootio
