#pragma once

#include <memory>
#include <string_view>

#include "base/buffer.h"

struct libdeflate_decompressor;
struct ZSTD_DCtx_s;

namespace skimdex {

/// Undoes ROOT's compression: a run of blocks, each of which names its algorithm and its two sizes.
class Decompressor {
 public:
  /// Replaces the content of `plain`. Throws ErrorCode::kDamaged unless `packed` gives exactly `size` bytes.
  void unpack(std::string_view packed, std::size_t size, Buffer<char>& plain);

 private:
  struct Release {
    void operator()(libdeflate_decompressor* context) const;
    void operator()(ZSTD_DCtx_s* context) const;
  };

  bool unpack_block(std::string_view block, std::span<char> plain);

  std::unique_ptr<libdeflate_decompressor, Release> zlib_;
  std::unique_ptr<ZSTD_DCtx_s, Release> zstd_;
};

}  // namespace skimdex
