#include "client/wire.h"

#include <zstd.h>

#include <array>

#include "base/checksum.h"

namespace skimdex::client {
namespace {

constexpr std::size_t kMinCompressedBytes = 256;

struct Header {
  std::uint32_t size = 0;
  RecordKind kind = RecordKind::kData;
  std::uint16_t is_compressed = 0;
  std::uint64_t payload_checksum = 0;
  /// The checksum of the fields above, so that the parser does not wait for the payload of a damaged size.
  std::uint64_t checksum = 0;

  [[nodiscard]] std::string_view bytes() const { return {reinterpret_cast<const char*>(this), sizeof *this}; }
  [[nodiscard]] std::uint64_t expected_checksum() const {
    return skimdex::checksum(bytes().substr(0, offsetof(Header, checksum)));
  }
};

struct ErrorMapping {
  ErrorCode error;
  std::uint32_t status;
  std::string_view code;
};

constexpr std::array<ErrorMapping, 9> kErrorMappings{{{ErrorCode::kBadRequest, 400, "bad_request"},
                                                      {ErrorCode::kBadRequest, 404, "not_found"},
                                                      {ErrorCode::kFailed, 500, "failed"},
                                                      {ErrorCode::kDamaged, 500, "damaged"},
                                                      {ErrorCode::kSourceChanged, 409, "source_changed"},
                                                      {ErrorCode::kUnsupported, 422, "unsupported"},
                                                      {ErrorCode::kUnreachable, 500, "unreachable"},
                                                      {ErrorCode::kDenied, 500, "denied"},
                                                      {ErrorCode::kCancelled, 503, "cancelled"}}};

ErrorCode error_code_of(const Fault& fault) {
  const auto* mapping = std::ranges::find(kErrorMappings, fault.code, &ErrorMapping::code);
  // A cancellation on the server is a failure here, since only the local caller can cancel.
  return mapping == kErrorMappings.end() || mapping->error == ErrorCode::kCancelled ? ErrorCode::kFailed
                                                                                    : mapping->error;
}

}  // namespace

Fault Fault::of(const std::exception& error) {
  if (const auto* refusal = dynamic_cast<const Refusal*>(&error)) return refusal->fault();
  const auto* own = dynamic_cast<const Error*>(&error);
  const ErrorMapping& mapping =
      *std::ranges::find(kErrorMappings, own != nullptr ? own->code() : ErrorCode::kFailed, &ErrorMapping::error);
  return {mapping.status, std::string(mapping.code), error.what()};
}

bool Fault::is_transient() const { return status == 429 || status == 503 || code == "garbled"; }

Refusal::Refusal(const Fault& fault)
    : Error(error_code_of(fault), fault.message), fault_(std::make_shared<const Fault>(fault)) {}

void refuse_garbled() { refuse(400, "garbled", "bytes were damaged on the way"); }

std::string encode_wire_record(RecordKind kind, std::string_view payload, bool may_compress) {
  if (payload.size() > INT32_MAX)
    fail(ErrorCode::kUnsupported, "{} bytes are too many to send at once", payload.size());
  Buffer<char> compressed;
  if (may_compress && payload.size() >= kMinCompressedBytes) {
    compressed.resize(payload.size());
    const std::size_t size = ZSTD_compress(compressed.data(), compressed.size(), payload.data(), payload.size(), 1);
    compressed.resize(ZSTD_isError(size) != 0 ? 0 : size);
  }
  if (!compressed.empty()) payload = bytes_of(compressed);
  Header header{static_cast<std::uint32_t>(payload.size()), kind,
                static_cast<std::uint16_t>(compressed.empty() ? 0 : 1), checksum(payload)};
  header.checksum = header.expected_checksum();
  return std::string(header.bytes()).append(payload);
}

void RecordParser::add(std::string_view bytes, const Visitor& visitor) {
  buffer_.append(bytes);
  std::string_view rest = buffer_;
  while (rest.size() >= sizeof(Header)) {
    const auto header = Cursor(rest).fixed<Header>();
    if (header.checksum != header.expected_checksum() || header.size > max_bytes_) refuse_garbled();
    if (rest.size() - sizeof(Header) < header.size) break;
    const std::string_view payload = rest.substr(sizeof(Header), header.size);
    rest.remove_prefix(sizeof(Header) + header.size);
    if (checksum(payload) != header.payload_checksum) refuse_garbled();
    if (header.is_compressed == 0) {
      visitor(header.kind, payload);
      continue;
    }
    const auto size = ZSTD_getFrameContentSize(payload.data(), payload.size());
    if (size > max_bytes_) refuse_garbled();
    Buffer<char> plain(size);
    if (ZSTD_decompress(plain.data(), size, payload.data(), payload.size()) != size) refuse_garbled();
    visitor(header.kind, bytes_of(plain));
  }
  buffer_.erase(0, buffer_.size() - rest.size());
}

}  // namespace skimdex::client
