#include "sources/sources.h"

#include <filesystem>

#include "net/address.h"
#include "pack/member_file.h"

namespace skimdex::sources {

std::unique_ptr<net::RemoteFile> open_source_file(const std::string& address) {
  return net::is_packed(address) ? pack::open_packed_file(address) : net::open_remote_file(address);
}

LocalStatus source_status(const std::string& address) {
  return net::is_remote(address) ? LocalStatus{open_source_file(address)->stamp()} : status_of_file(address);
}

std::optional<FileStamp> find_stamp(const std::string& address) {
  try {
    return source_stamp(address);
  } catch (const Error& error) {
    if (is_fatal_to_run(error)) throw;
    return std::nullopt;
  }
}

SourceState state_of(const SourceRef& source) {
  try {
    const LocalStatus now = source_status(source.address);
    if (now.stamp != source.stamp) return SourceState::kChanged;
    return source.inode_mark == 0 || source.inode_mark == now.inode_mark ? SourceState::kUnchanged
                                                                         : SourceState::kTouched;
  } catch (const net::FileMissing&) {
    return SourceState::kGone;
  } catch (const Error& error) {
    if (is_fatal_to_run(error)) throw;
    if (net::is_remote(source.address)) return SourceState::kUnreachable;
    std::error_code ignored;
    return std::filesystem::exists(source.address, ignored) ? SourceState::kChanged : SourceState::kGone;
  }
}

void require_stamp(const SourceRef& source, const std::function<FileStamp()>& get_stamp) {
  FileStamp now;
  try {
    now = get_stamp();
  } catch (const Error& error) {
    if (is_fatal_to_run(error)) throw;
    if (net::is_remote(source.address) && dynamic_cast<const net::FileMissing*>(&error) == nullptr)
      fail(error.code(), "{}: {}", source.address, error.what());
    fail(ErrorCode::kSourceChanged, "{} was indexed but cannot be reached: {}", source.address, error.what());
  }
  if (now != source.stamp) fail_changed(source);
}

void fail_changed(const SourceRef& source) {
  fail(ErrorCode::kSourceChanged, "{} has changed since it was indexed; run `skimdex index` again", source.address);
}

void require_unchanged(const SourceRef& source) {
  require_stamp(source, [&] { return source_stamp(source.address); });
}

}  // namespace skimdex::sources
