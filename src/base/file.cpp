#include "base/file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>

#include "base/exclusive_rename.h"
#include "base/fail.h"
#include "base/leftovers.h"
#include "base/permissions.h"

namespace skimdex::inline base {
namespace {

std::string read_to_end(const Descriptor& file, const std::string& path) {
  std::string content;
  std::array<char, 65536> chunk;
  while (true) {
    const ssize_t got = ::read(file.number(), chunk.data(), chunk.size());
    if (got < 0) fail_errno("read", path);
    if (got == 0) return content;
    content.append(chunk.data(), got);
  }
}

/// Some network file systems cannot sync a folder, and say so with EINVAL.
void sync_file(const Descriptor& file, const std::string& path) {
  if (::fsync(file.number()) != 0 && errno != EINVAL) fail_errno("sync", path);
}

}  // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0) ::close(number_);
}

Descriptor open_file(const std::string& path, int flags) {
  const int number = ::open(path.c_str(), flags | O_CLOEXEC, 0666);
  if (number < 0) fail_errno((flags & O_CREAT) != 0 ? "create" : "open", path);
  return Descriptor(number);
}

Descriptor open_named_file(const std::string& path) {
  return path == "-" ? Descriptor(::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)) : open_file(path, O_RDONLY);
}

void write_all(const Descriptor& file, std::string_view bytes, std::string_view path) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(file.number(), bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) fail_errno("write", path);
    if (written > 0) bytes.remove_prefix(written);
  }
}

std::size_t read_at(const Descriptor& file, std::uint64_t offset, std::span<char> into, std::string_view path) {
  std::size_t done = 0;
  for (ssize_t got = 1; got > 0 && done < into.size(); done += got) {
    got =
        TEMP_FAILURE_RETRY(::pread(file.number(), &into[done], into.size() - done, static_cast<off_t>(offset + done)));
    if (got < 0) fail_errno("read", path);
  }
  return done;
}

std::string read_file(const std::string& path) { return read_to_end(open_file(path, O_RDONLY), path); }

std::string read_named_file(const std::string& path) {
  try {
    return read_to_end(open_named_file(path), path == "-" ? "the standard input" : path);
  } catch (const Error& error) {
    throw Error(ErrorCode::kBadRequest, error.what());
  }
}

bool try_lock(const Descriptor& file) { return ::flock(file.number(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK; }

void make_folder(const std::filesystem::path& folder) {
  std::error_code error;
  if (std::filesystem::is_directory(folder, error)) return;
  const std::filesystem::path parent = std::filesystem::absolute(folder).parent_path();
  make_folder(parent);
  std::filesystem::create_directory(folder, error);
  if (error) fail(ErrorCode::kFailed, "cannot create the folder {}: {}", folder.native(), error.message());
  sync_path(parent);
}

void sync_path(const std::string& path) { sync_file(open_file(path, O_RDONLY), path); }

bool publish_file(const std::string& draft, const std::string& path, bool replace) {
  {
    // The new permissions may forbid opening it, and NFS cannot unlink a file that is open.
    const Descriptor file = open_file(draft, O_RDONLY);
    if (replace) inherit_permissions(draft, path);
    sync_file(file, draft);
  }
  if (replace) {
    if (::rename(draft.c_str(), path.c_str()) != 0) fail_errno("write", path);
  } else if (!rename_unless_taken(draft, path)) {
    return false;
  }
  sync_path(std::filesystem::absolute(path).parent_path());
  return true;
}

ScratchFolder::ScratchFolder(const std::filesystem::path& parent)
    : path_(std::filesystem::absolute(parent / scratch_name())), process_(::getpid()) {
  if (::mkdir(path_.c_str(), 0700) != 0) fail_errno("write in", path_.parent_path().native());
  lock_ = lock_scratch_folder(path_);
  reclaim_leftovers(path_);
}

ScratchFolder::~ScratchFolder() {
  if (process_ != ::getpid()) return;
  // NFS cannot remove a folder while a file in it is open.
  lock_ = Descriptor();
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace skimdex::inline base
