// Single HTTP requests, through libcurl.
#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "net/per_process.h"

namespace skimdex::net {

std::string url_encoded(std::string_view text);
std::string url_decoded(std::string_view text);
/// Parses the date in an HTTP header into seconds since 1970.
std::int64_t http_time(const std::string& text);

/// An HTTP client that keeps connections open between requests, and follows no redirects. Thread-safe. A forked child
/// makes its own connections.
class Http {
 public:
  struct Settings {
    /// A request fails if connecting takes this long, or if no data moves for this long.
    std::chrono::seconds max_silence{};
    std::vector<std::string> headers;  ///< Headers for every request, as "Name: value".
    /// A file and a folder of certificates to trust.
    std::string trusted_file;
    std::string trusted_folder;
    /// A file with the client's certificates and key.
    std::string client_certificate;
    /// If `aws_key` is set, requests are signed with AWS Signature Version 4.
    std::string aws_region;
    std::string aws_key;
    std::string aws_secret;
  };

  struct Request {
    std::string url;
    std::string method = "GET";
    std::vector<std::string> headers;
    std::string_view body;
  };

  struct Outcome {
    /// The HTTP status, or 0 if the connection failed.
    long status = 0;
    /// The cause of a failed connection, or the start of the body if the status is neither 200 nor 206.
    std::string text;
    std::chrono::seconds retry_after{};
    /// The response's headers, keyed by their names in lower case.
    std::map<std::string, std::string> headers;
    std::string location;         ///< The absolute URL that a redirect leads to.
    bool is_unreachable = false;  ///< No connection could be made.
    /// The connection was made, but the server then sent nothing for too long.
    bool is_stalled = false;
    /// Trying again cannot help, as with a certificate that is not trusted.
    bool is_permanent_failure = false;
  };
  using BodyVisitor = std::function<void(std::string_view)>;

  explicit Http(Settings settings) : settings_(std::move(settings)) {}

  /// Streams the body of a 200 or 206 response to `on_body`. Exceptions from it and from wait callbacks propagate.
  Outcome request(const Request& request, const BodyVisitor& on_body) const;

 private:
  class Session;
  struct IdleSessions {
    std::mutex mutex;
    std::vector<std::shared_ptr<Session>> sessions;
  };

  Settings settings_;
  PerProcess<IdleSessions> idle_;
};

}  // namespace skimdex::net
