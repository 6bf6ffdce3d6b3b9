// Unpacks gzip and zstd as the bytes come.
#pragma once

#include <memory>
#include <string_view>

#include "base/buffer.h"

namespace skimdex {

/// It takes several streams, one after the other. Its errors are ErrorCode::kDamaged, with the bare cause.
class Inflater {
 public:
  /// Null unless a file that starts so is gzip or zstd.
  static std::unique_ptr<Inflater> for_start(std::string_view start);

  virtual ~Inflater() = default;

  /// Takes some of `input`, and returns the text so far, which lasts until the next call. It is empty only once all is
  /// taken and given.
  virtual std::string_view next(std::string_view& input) = 0;
  /// After the last input: throws unless that ended a stream.
  void require_end() const;

 protected:
  Buffer<char> text_{256 << 10};
  bool is_at_end_ = false;
};

bool is_gzip_or_zstd(std::string_view start);

/// The name of the compression or archive that a file starts as, if no Inflater reads that; else empty.
std::string_view other_compression_of(std::string_view start);

}  // namespace skimdex
