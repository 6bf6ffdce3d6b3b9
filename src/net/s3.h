// The few calls of S3's REST API that skimdex makes.
#pragma once

#include "net/http.h"
#include "net/remote_file.h"

namespace skimdex {

/// Every call is tried several times. Thread-safe.
class Bucket : public std::enable_shared_from_this<Bucket> {
 public:
  struct Listed {
    std::string key;
    std::uint64_t size_bytes = 0;
    /// By the server's clock.
    std::chrono::seconds age{};
  };

  /// An upload in parts, which nobody sees until it is completed.
  struct Parts {
    std::string key;
    std::string id;
    std::vector<std::string> tags;
  };

  /// The bucket of s3://BUCKET/KEY, reached as the AWS_* variables say.
  static std::shared_ptr<const Bucket> of(const std::string& address);
  static std::string key_in(const std::string& address);

  Bucket(std::string name, std::string url, Http::Settings settings);

  /// Each read checks that the object is still the same.
  [[nodiscard]] std::unique_ptr<RemoteFile> open(const std::string& key) const;
  /// The objects whose keys start with `prefix`; without `is_deep`, only those with no further slash.
  [[nodiscard]] std::vector<Listed> list(const std::string& prefix, bool is_deep) const;

  void put(const std::string& key, std::string_view bytes) const;
  /// False if another writer's object has that key.
  [[nodiscard]] bool put_new(const std::string& key, std::string_view bytes) const;
  void remove(const std::string& key) const;

  [[nodiscard]] Parts start_parts(const std::string& key) const;
  void add_part(Parts& parts, std::string_view bytes) const;
  void complete(const Parts& parts, std::uint64_t size_bytes) const;
  /// One try, which may fail unnoticed.
  void abandon(const Parts& parts) const noexcept;

 private:
  class Object;

  [[nodiscard]] std::string url_of(std::string_view key) const;
  /// One try. The outcome's text is the whole body.
  [[nodiscard]] Http::Outcome send(Http::Request request) const;
  /// Throws unless it succeeds.
  Http::Outcome insist(const Http::Request& request) const;  // NOLINT(modernize-use-nodiscard): some calls only act
  [[noreturn]] void fail_for(const Http::Outcome& outcome) const;
  /// Nothing if there is no such object.
  [[nodiscard]] std::optional<std::string> writer_of(const std::string& key) const;

  std::string name_;
  std::string url_;
  Http http_;
};

}  // namespace skimdex
