// What skimdex's own client and server say to each other; docs/protocol.md specifies it.
#pragma once

#include <functional>
#include <memory>

#include "base/serial.h"

namespace skimdex {

/// Starts each request. Its last character is the protocol's version, which also covers the form of chunks.
inline constexpr std::string_view kCallMagic = "SKXCALL2";
inline constexpr const char* kCallContentType = "application/x-skimdex";

enum class RecordKind : std::uint16_t { kData, kNotice, kProgress, kFailure, kEnd };

struct ProgressRecord {
  /// Empty if it only shows that the server is at work.
  std::string stage;
  std::uint64_t done = 0;
  std::uint64_t total = 0;

  SKIMDEX_FIELDS(stage, done, total)
};

/// An error as HTTP tells it.
struct Fault {
  std::uint32_t status = 0;
  std::string code;
  std::string message;

  SKIMDEX_FIELDS(status, code, message)

  static Fault of(const std::exception& error);
  /// Whether the same request may succeed later.
  [[nodiscard]] bool is_passing() const;
};

/// An Error that keeps its status on the way through a client or a site.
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

/// With a header and checksums.
std::string seal(RecordKind kind, std::string_view payload, bool may_compress = true);

/// Takes sealed records in pieces of any size. Damage throws a passing Refusal.
class RecordParser {
 public:
  using Visitor = std::function<void(RecordKind, std::string_view payload)>;

  explicit RecordParser(std::uint64_t most_payload_bytes) : most_bytes_(most_payload_bytes) {}

  void add(std::string_view bytes, const Visitor& visitor);

 private:
  std::uint64_t most_bytes_;
  std::string held_;
};

}  // namespace skimdex
