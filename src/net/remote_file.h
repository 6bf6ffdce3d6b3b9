// Files at s3://, https:// and root://. Error messages give only the cause, and the caller adds the file's name. The
// exception is ErrorCode::kDenied, whose message is complete.
#pragma once

#include <memory>

#include "base/source.h"

namespace skimdex::net {

/// One version of a remote file. Not thread-safe.
class RemoteFile {
 public:
  virtual ~RemoteFile() = default;

  [[nodiscard]] const FileStamp& stamp() const { return stamp_; }
  /// The range must lie inside the file, and not be empty.
  virtual std::string read(EntryRange bytes) = 0;

 protected:
  /// Copies of a grid file differ in time, so a stamp hashes this many leading bytes, which hold ROOT's UUID and dates.
  static constexpr std::uint64_t kStampedBytes = 16 << 10;

  void set_stamp(std::uint64_t size_bytes, std::string_view fingerprint);

 private:
  FileStamp stamp_;
};

/// Thrown when the server itself says that there is no such file.
struct FileMissing : Error {
  FileMissing() : Error(ErrorCode::kFailed, "No such file or directory") {}
};

/// These throw ErrorCode::kUnreachable after several tries, and ErrorCode::kDenied at once.
std::unique_ptr<RemoteFile> open_remote_file(const std::string& address);
/// Returns the addresses that begin with `start`, of the files at most `depth` folders below its last slash.
std::vector<std::string> list_remote_files(const std::string& start, std::size_t depth);

/// Returns the address of a logical name such as /store/data/x.root, or nullopt if SKIMDEX_REDIRECTOR is not set.
std::optional<std::string> at_redirector(std::string_view path);

inline constexpr std::string_view kGridAdvice =
    "renew the proxy (X509_USER_PROXY) or the token (BEARER_TOKEN, BEARER_TOKEN_FILE), and run the command again";

}  // namespace skimdex::net
