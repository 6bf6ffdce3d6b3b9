#include "rootio/skim/compressed_basket.h"

#include <RZip.h>

#include "base/checksum.h"
#include "base/serial.h"

namespace skimdex::rootio {
namespace {

thread_local const CompressedBasket* basket_on_offer = nullptr;

std::uint64_t checksum_of(const CompressionRequest& request) {
  return checksum(encode(checksum(request.plain)) + encode(request.algorithm) + encode(request.level));
}

}  // namespace

Buffer<char> compress_as_root(const CompressionRequest& request) {
  // ROOT passes the uncompressed size as the capacity, but allocates a little more for its compressors' headers.
  constexpr std::size_t kSpareBytes = 64;
  if (request.level <= 0) return {};
  int size = static_cast<int>(request.plain.size());
  int written = 0;
  Buffer<char> compressed(request.plain.size() + kSpareBytes);
  R__zipMultipleAlgorithm(request.level, &size, request.plain.begin(), &size, compressed.data(), &written,
                          static_cast<ROOT::RCompressionSetting::EAlgorithm::EValues>(request.algorithm));
  compressed.resize(static_cast<std::size_t>(written) < request.plain.size() ? written : 0);
  return compressed;
}

CompressedBasket::CompressedBasket(const CompressionRequest& request)
    : checksum_(checksum_of(request)), compressed_(compress_as_root(request)) {}

CompressedBasket::Offer::Offer(const CompressedBasket* basket) { basket_on_offer = basket; }
CompressedBasket::Offer::~Offer() { basket_on_offer = nullptr; }

std::optional<std::string_view> CompressedBasket::find(const CompressionRequest& request) {
  if (basket_on_offer == nullptr || basket_on_offer->checksum_ != checksum_of(request)) return std::nullopt;
  return bytes_of(basket_on_offer->compressed_);
}

}  // namespace skimdex::rootio
