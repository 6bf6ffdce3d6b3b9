#pragma once

#include <memory>
#include <string_view>

#include "base/buffer.h"

struct libdeflate_decompressor;
struct ZSTD_DCtx_s;

namespace skimdex::rootio {

/// Decompresses ROOT's format: a sequence of blocks, each with a header that gives its algorithm and two sizes.
class Decompressor {
 public:
  /// Replaces the content of `plain`. Throws ErrorCode::kDamaged unless `compressed` gives exactly `size` bytes.
  void decompress(std::string_view compressed, std::size_t size, Buffer<char>& plain);

 private:
  struct Release {
    void operator()(libdeflate_decompressor* context) const;
    void operator()(ZSTD_DCtx_s* context) const;
  };

  bool decompress_block(std::string_view block, std::span<char> plain);

  std::unique_ptr<libdeflate_decompressor, Release> zlib_;
  std::unique_ptr<ZSTD_DCtx_s, Release> zstd_;
};

}  // namespace skimdex::rootio
