// ROOT compresses baskets one at a time as it writes them. So they are compressed beforehand on several threads, and
// apps/worker/fast_compression.cpp gives ROOT the result when it asks to compress the same bytes.
#pragma once

#include <optional>
#include <string_view>

#include "base/buffer.h"

namespace skimdex::rootio {

/// The arguments of one call of ROOT's compressor.
struct CompressionRequest {
  std::string_view plain;
  int algorithm = 0;
  int level = 0;
};

/// Returns one block of ROOT's format, or nothing if compression gains nothing. Thread-safe.
Buffer<char> compress_as_root(const CompressionRequest& request);

class CompressedBasket {
 public:
  /// Compresses the bytes of `request`. Thread-safe.
  explicit CompressedBasket(const CompressionRequest& request);

  /// Makes `basket` available to find() on this thread for as long as this object exists.
  class Offer {
   public:
    explicit Offer(const CompressedBasket* basket);
    Offer(const Offer&) = delete;
    Offer& operator=(const Offer&) = delete;
    ~Offer();
  };

  /// Returns the offered basket's bytes if they were made for `request`. They are empty if compression gains nothing.
  static std::optional<std::string_view> find(const CompressionRequest& request);

 private:
  std::uint64_t checksum_;
  Buffer<char> compressed_;
};

}  // namespace skimdex::rootio
