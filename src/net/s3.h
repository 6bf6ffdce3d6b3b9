// The few calls of S3's REST API that skimdex makes.
#pragma once

#include "net/http.h"
#include "net/remote_file.h"

namespace skimdex::net {

/// A client for one S3 bucket. Calls are retried after transient failures. Thread-safe.
class Bucket : public std::enable_shared_from_this<Bucket> {
 public:
  struct Listed {
    std::string key;
    std::uint64_t size_bytes = 0;
    std::chrono::seconds age{};  ///< The time since the object was written, by the server's clock.
  };

  /// The object of a multipart upload is invisible until complete() is called.
  struct MultipartUpload {
    std::string key;
    std::string id;
    std::vector<std::string> etags;
  };

  /// Returns the bucket of s3://BUCKET/KEY, with the endpoint and credentials of the AWS_* variables.
  static std::shared_ptr<const Bucket> of(const std::string& address);
  static std::string key_in(const std::string& address);

  Bucket(std::string name, std::string url, Http::Settings settings);

  /// Opens an object. Each read checks that its size and ETag are unchanged.
  [[nodiscard]] std::unique_ptr<RemoteFile> open(const std::string& key) const;
  /// Lists the objects whose keys start with `prefix`. Without `is_deep`, lists only those with no further slash.
  [[nodiscard]] std::vector<Listed> list(const std::string& prefix, bool is_deep) const;

  void put(const std::string& key, std::string_view bytes) const;
  /// Creates an object unless it exists. Returns false if another writer's object has that key.
  [[nodiscard]] bool put_new(const std::string& key, std::string_view bytes) const;
  void remove(const std::string& key) const;

  [[nodiscard]] MultipartUpload start_multipart_upload(const std::string& key) const;
  void add_part(MultipartUpload& parts, std::string_view bytes) const;
  void complete(const MultipartUpload& parts, std::uint64_t size_bytes) const;
  /// Tries once to abort the upload, and ignores a failure.
  void abandon(const MultipartUpload& parts) const noexcept;

 private:
  class Object;

  [[nodiscard]] std::string url_of(std::string_view key) const;
  /// Sends the request once. The outcome's `text` holds the body.
  [[nodiscard]] Http::Outcome send(Http::Request request) const;
  // NOLINTNEXTLINE(modernize-use-nodiscard): some calls only act
  Http::Outcome send_with_retries(const Http::Request& request) const;
  [[noreturn]] void fail_for(const Http::Outcome& outcome) const;
  /// Returns the writer's id that put_new() stored with an object, or nullopt if there is no such object.
  [[nodiscard]] std::optional<std::string> writer_of(const std::string& key) const;

  std::string name_;
  std::string url_;
  Http http_;
};

}  // namespace skimdex::net
