// ROOT compresses a basket while it writes it, so one after the other. Baskets are therefore compressed beforehand, on
// several threads, and apps/worker/fast_zlib.cpp gives ROOT the result when it asks for the same bytes.
#pragma once

#include <optional>
#include <string_view>

#include "base/buffer.h"

namespace skimdex {

/// What ROOT's compressor is asked to do.
struct PackingOrder {
  std::string_view plain;
  int algorithm = 0;
  int level = 0;
};

class PackedBasket {
 public:
  /// Thread-safe.
  explicit PackedBasket(const PackingOrder& order);

  /// While it lives, find() on this thread looks at `basket`.
  class Offer {
   public:
    explicit Offer(const PackedBasket* basket);
    Offer(const Offer&) = delete;
    Offer& operator=(const Offer&) = delete;
    ~Offer();
  };

  /// The bytes on offer, if they answer `order`. They are empty if compression gains nothing.
  static std::optional<std::string_view> find(const PackingOrder& order);

 private:
  std::uint64_t mark_;
  Buffer<char> packed_;
};

}  // namespace skimdex
