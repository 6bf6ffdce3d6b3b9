// Checks whether local, remote or packed source files are still as indexed. Refused credentials always throw.
#pragma once

#include <memory>

#include "base/source.h"

namespace skimdex::net {
class RemoteFile;
}  // namespace skimdex::net

namespace skimdex::sources {

/// Opens a file on a server or in a pack.
std::unique_ptr<net::RemoteFile> open_source_file(const std::string& address);

/// Both throw an error that gives only the cause, and not the address. Only a local file has an inode checksum.
LocalStatus source_status(const std::string& address);
inline FileStamp source_stamp(const std::string& address) { return source_status(address).stamp; }

/// Returns a file's stamp, or nothing if the file is gone or unreachable.
std::optional<FileStamp> find_stamp(const std::string& address);

enum class SourceState : std::uint8_t {
  kUnchanged,
  /// The size and time are the same, but the inode has changed. SourceCheck decides by verifying the bytes.
  kTouched,
  kChanged,
  kGone,
  /// The server does not answer, so the file must not be treated as gone or changed.
  kUnreachable,
};

SourceState state_of(const SourceRef& source);

/// Throws ErrorCode::kSourceChanged, naming the file, if it is gone or has another stamp. If a server fails, throws
/// that error instead.
void require_unchanged(const SourceRef& source);

[[noreturn]] void fail_changed(const SourceRef& source);

/// Like require_unchanged(), but gets the current stamp from `get_stamp`.
void require_stamp(const SourceRef& source, const std::function<FileStamp()>& get_stamp);

/// Returns whether the error would recur for every other file, so that the whole run must end.
inline bool is_fatal_to_run(const Error& error) {
  return error.code() == ErrorCode::kDenied || error.code() == ErrorCode::kCancelled;
}

}  // namespace skimdex::sources
