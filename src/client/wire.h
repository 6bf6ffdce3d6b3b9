// The messages between skimdex's own client and server; docs/protocol.md specifies them.
#pragma once

#include <functional>
#include <memory>

#include "base/serial.h"

namespace skimdex::client {

/// The first bytes of each request. The last character is the protocol's version, which also covers the chunk format.
inline constexpr std::string_view kCallMagic = "SKXCALL2";
inline constexpr const char* kCallContentType = "application/x-skimdex";

enum class RecordKind : std::uint16_t { kData, kNotice, kProgress, kFailure, kEnd };

struct ProgressRecord {
  /// The stage is empty in a heartbeat, which only shows that the server is still working.
  std::string stage;
  std::uint64_t done = 0;
  std::uint64_t total = 0;

  SKIMDEX_FIELDS(stage, done, total)
};

/// An error as it is sent over HTTP: a status, a code such as "not_found", and a message.
struct Fault {
  std::uint32_t status = 0;
  std::string code;
  std::string message;

  SKIMDEX_FIELDS(status, code, message)

  static Fault of(const std::exception& error);
  /// Returns whether the same request may succeed later.
  [[nodiscard]] bool is_transient() const;
};

/// An Error that carries a Fault, so that its HTTP status survives when a client or a site's cache passes it on.
class Refusal : public Error {
 public:
  explicit Refusal(const Fault& fault);

  [[nodiscard]] const Fault& fault() const { return *fault_; }

 private:
  std::shared_ptr<const Fault> fault_;
};

template <typename... Args>
[[noreturn]] void refuse(std::uint32_t status, const char* code, fmt::format_string<Args...> format, Args&&... args) {
  throw Refusal({status, code, fmt::format(format, std::forward<Args>(args)...)});
}

[[noreturn]] void refuse_garbled();

/// Returns a record as it is sent: a header with checksums, and then the payload, which may be compressed.
std::string encode_wire_record(RecordKind kind, std::string_view payload, bool may_compress = true);

/// Parses the output of encode_wire_record(), fed in pieces of any size. Damage throws a transient Refusal.
class RecordParser {
 public:
  using Visitor = std::function<void(RecordKind, std::string_view payload)>;

  explicit RecordParser(std::uint64_t max_payload_bytes) : max_bytes_(max_payload_bytes) {}

  void add(std::string_view bytes, const Visitor& visitor);

 private:
  std::uint64_t max_bytes_;
  std::string buffer_;
};

}  // namespace skimdex::client
