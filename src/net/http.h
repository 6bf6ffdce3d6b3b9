// Single HTTP requests, through libcurl.
#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

namespace skimdex {

std::string url_encoded(std::string_view text);
std::string url_decoded(std::string_view text);
/// Seconds since 1970, from the text of a header.
std::int64_t http_time(const std::string& text);

/// Keeps connections open between requests. Thread-safe.
class Http {
 public:
  struct Settings {
    /// A request fails after this.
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
    bool follows_redirects = false;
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
    /// No connection came about.
    bool is_unreachable = false;
    /// Trying again cannot help, as with a certificate that is not trusted.
    bool is_hopeless = false;
  };
  using BodyVisitor = std::function<void(std::string_view)>;

  explicit Http(Settings settings) : settings_(std::move(settings)) {}

  /// `on_body` gets the pieces of a 200's or 206's body. It may throw, and so may keep_waiting().
  Outcome request(const Request& request, const BodyVisitor& on_body) const;

 private:
  using Handle = std::unique_ptr<void, void (*)(void*)>;

  Settings settings_;
  mutable std::mutex mutex_;
  mutable std::vector<Handle> idle_handles_;
};

}  // namespace skimdex
