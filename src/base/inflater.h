// Streaming decompression of gzip and zstd.
#pragma once

#include <memory>
#include <string_view>

#include "base/buffer.h"

namespace skimdex::inline base {

/// Decompresses one stream, or several concatenated ones. Throws ErrorCode::kDamaged, without the file's name.
class Inflater {
 public:
  /// Returns an Inflater for a file whose first bytes are `start`, or null if it is neither gzip nor zstd.
  static std::unique_ptr<Inflater> for_start(std::string_view start);

  virtual ~Inflater() = default;

  /// Consumes some of `input`, and returns the next decompressed bytes, which are valid until the next call. The result
  /// is empty only when all input has been consumed and all output returned.
  virtual std::string_view next(std::string_view& input) = 0;
  /// Throws if the input stopped in the middle of a stream. Call it after the last input.
  void require_end() const;

 protected:
  Buffer<char> output_{256 << 10};
  bool is_at_end_ = false;
};

bool is_gzip_or_zstd(std::string_view start);

/// Returns "bzip2", "xz", "LZ4" or "ZIP" if `start` begins one of these unsupported formats, and else an empty string.
std::string_view other_compression_of(std::string_view start);

}  // namespace skimdex::inline base
