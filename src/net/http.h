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

namespace skimdex {

std::string url_encoded(std::string_view text);
std::string url_decoded(std::string_view text);
/// Seconds since 1970, from the text of a header.
std::int64_t http_time(const std::string& text);

/// Keeps connections open between requests, and follows no redirect. Thread-safe. A forked child makes its own
/// connections.
class Http {
 public:
  struct Settings {
    /// A request fails after this, also while it connects.
    std::chrono::seconds most_silence{};
    /// "Name: value", for every request.
    std::vector<std::string> headers;
    /// Certificates to trust.
    std::string trusted_file;
    std::string trusted_folder;
    /// A file with the client's certificates and key.
    std::string own_certificate;
    /// With a key, requests are signed as S3 wants.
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
    /// 0 if the link failed, as `text` then says.
    long status = 0;
    /// Else the start of the body, unless the status is 200 or 206.
    std::string text;
    std::chrono::seconds retry_after{};
    /// By their names in lower case.
    std::map<std::string, std::string> headers;
    /// The whole URL that a redirect leads to.
    std::string location;
    /// No connection came about.
    bool is_unreachable = false;
    /// One did, and then the server sent nothing for too long.
    bool is_stalled = false;
    /// Trying again cannot help, as with a certificate that is not trusted.
    bool is_hopeless = false;
  };
  using BodyVisitor = std::function<void(std::string_view)>;

  explicit Http(Settings settings) : settings_(std::move(settings)) {}

  /// `on_body` gets the pieces of a 200's or 206's body. It may throw, and so may keep_waiting().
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

}  // namespace skimdex
