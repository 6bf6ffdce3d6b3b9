#pragma once

#include <stdexcept>
#include <string>

namespace skimdex {

enum class ErrorCode {
  kBadRequest,     ///< The request is wrong: a cut, an id, an option, a name.
  kFailed,         ///< The system refused, or a worker died.
  kDamaged,        ///< A source or the dataset holds bytes that cannot be right.
  kSourceChanged,  ///< A source is gone, or differs from what was indexed.
  kUnsupported,    ///< No exact answer or faithful copy is possible.
  kCancelled,
  kUnreachable,  ///< A server does not answer. What it holds may well be there still.
  kDenied,       ///< A server refuses the credentials, which may have expired.
};

/// Every failure that skimdex reports. The message names the cause and may span lines.
class Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}

  [[nodiscard]] ErrorCode code() const noexcept { return code_; }

 private:
  ErrorCode code_;
};

}  // namespace skimdex
