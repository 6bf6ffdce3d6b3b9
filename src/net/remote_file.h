// Files at s3://, https:// and root://. Errors give the bare cause, and the caller names the file, but
// refused credentials come as a whole message.
#pragma once

#include <memory>

#include "base/source.h"

namespace skimdex {

/// One state of a file. Not thread-safe.
class RemoteFile {
 public:
  virtual ~RemoteFile() = default;

  [[nodiscard]] const FileStamp& stamp() const { return stamp_; }
  /// The range must lie inside the file, and not be empty.
  virtual std::string read(EntryRange bytes) = 0;

 protected:
  /// Copies of a grid file differ in time, so a stamp goes by this much of the start. That holds ROOT's UUID and dates.
  static constexpr std::uint64_t kStampedBytes = 16 << 10;

  void set_stamp(std::uint64_t size_bytes, std::string_view mark);

 private:
  FileStamp stamp_;
};

/// The server itself says that there is no such file.
struct FileMissing : Error {
  FileMissing() : Error(ErrorCode::kFailed, "No such file or directory") {}
};

/// These throw ErrorCode::kUnreachable after several tries, and ErrorCode::kDenied at once.
std::unique_ptr<RemoteFile> open_remote_file(const std::string& address);
/// The addresses of the files whose own start with `start`, at most `depth` folders below the last slash of that.
std::vector<std::string> list_remote_files(const std::string& start, std::size_t depth);

/// The address of a logical name such as /store/data/x.root; nothing without SKIMDEX_REDIRECTOR.
std::optional<std::string> at_redirector(std::string_view path);

inline constexpr std::string_view kGridAdvice =
    "renew the proxy (X509_USER_PROXY) or the token (BEARER_TOKEN, BEARER_TOKEN_FILE), and run the command again";

}  // namespace skimdex
