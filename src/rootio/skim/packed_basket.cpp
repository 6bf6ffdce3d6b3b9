#include "rootio/skim/packed_basket.h"

#include <RZip.h>

#include "base/checksum.h"
#include "base/serial.h"

namespace skimdex {
namespace {

thread_local const PackedBasket* basket_on_offer = nullptr;

std::uint64_t mark_of(const PackingOrder& order) {
  return checksum(encode(checksum(order.plain)) + encode(order.algorithm) + encode(order.level));
}

}  // namespace

PackedBasket::PackedBasket(const PackingOrder& order) : mark_(mark_of(order)) {
  // ROOT names the plain size as the room, and keeps some more for its compressors' headers.
  constexpr std::size_t kSpareBytes = 64;
  int size = static_cast<int>(order.plain.size());
  int written = 0;
  packed_.resize(order.plain.size() + kSpareBytes);
  R__zipMultipleAlgorithm(order.level, &size, order.plain.begin(), &size, packed_.data(), &written,
                          static_cast<ROOT::RCompressionSetting::EAlgorithm::EValues>(order.algorithm));
  packed_.resize(static_cast<std::size_t>(written) < order.plain.size() ? written : 0);
}

PackedBasket::Offer::Offer(const PackedBasket* basket) { basket_on_offer = basket; }
PackedBasket::Offer::~Offer() { basket_on_offer = nullptr; }

std::optional<std::string_view> PackedBasket::find(const PackingOrder& order) {
  if (basket_on_offer == nullptr || basket_on_offer->mark_ != mark_of(order)) return std::nullopt;
  return bytes_of(basket_on_offer->packed_);
}

}  // namespace skimdex
