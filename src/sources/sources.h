// Whether source files, local, remote or packed, are still what was indexed. Refused credentials always throw.
#pragma once

#include <memory>

#include "base/source.h"

namespace skimdex {

class RemoteFile;

/// A file on a server, or in a pack.
std::unique_ptr<RemoteFile> open_source_file(const std::string& address);

/// Throws with the bare cause.
FileStamp source_stamp(const std::string& address);

/// Nothing if it is gone or out of reach.
std::optional<FileStamp> find_stamp(const std::string& address);

enum class SourceState : std::uint8_t {
  kUnchanged,
  /// It has its size and time, but its inode has changed. Only its bytes can tell; see SourceCheck.
  kTouched,
  kChanged,
  kGone,
  /// Its server does not say, so it must not be taken for gone or changed.
  kUnreachable,
};

SourceState state_of(const SourceRef& source);

/// Throws ErrorCode::kSourceChanged, naming the file, if it is gone or has another stamp; or what keeps it from
/// telling.
void require_unchanged(const SourceRef& source);

[[noreturn]] void fail_changed(const SourceRef& source);

/// The same as require_unchanged(), with the stamp that `look` finds.
void require_stamp(const SourceRef& source, const std::function<FileStamp()>& look);

/// Whether no other file would fare better, so that a run must end.
inline bool ends_run(const Error& error) {
  return error.code() == ErrorCode::kDenied || error.code() == ErrorCode::kCancelled;
}

}  // namespace skimdex
