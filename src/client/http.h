// Single HTTP requests, through libcurl.
#pragma once

#include <chrono>
#include <memory>
#include <mutex>

#include "skimdex/run_options.h"

namespace skimdex {

std::string url_encoded(std::string_view text);
std::string url_decoded(std::string_view text);

/// Keeps connections open between requests. Thread-safe.
class Http {
 public:
  struct Outcome {
    /// 0 if the link failed, as `text` then says.
    long status = 0;
    /// Else the start of the body, unless the status is 200.
    std::string text;
    std::chrono::seconds retry_after{};
    /// No connection came about.
    bool is_unreachable = false;
    /// Trying again cannot help, as with a certificate that is not trusted.
    bool is_hopeless = false;
  };
  using BodyVisitor = std::function<void(std::string_view)>;

  /// Takes the token and the trusted certificates from the environment. A request fails after `most_silence`.
  explicit Http(std::chrono::seconds most_silence);

  /// A POST, or with an empty `body` a GET. `on_body` gets the pieces of a 200's body, and may throw.
  Outcome request(const std::string& url, std::string_view body, const BodyVisitor& on_body,
                  const RunOptions& run) const;

 private:
  using Handle = std::unique_ptr<void, void (*)(void*)>;

  std::chrono::seconds most_silence_;
  std::string token_;
  std::string certificates_;
  mutable std::mutex mutex_;
  mutable std::vector<Handle> idle_handles_;
};

}  // namespace skimdex
