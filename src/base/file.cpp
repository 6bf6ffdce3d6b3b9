#include "base/file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>

#include "base/checksum.h"
#include "base/fail.h"

namespace skimdex {

Descriptor::~Descriptor() {
  if (number_ >= 0) ::close(number_);
}

Descriptor open_file(const std::string& path, int flags) {
  const int number = ::open(path.c_str(), flags | O_CLOEXEC, 0666);
  if (number < 0) fail_errno((flags & O_CREAT) != 0 ? "create" : "open", path);
  return Descriptor(number);
}

void write_all(const Descriptor& file, std::string_view bytes, std::string_view path) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(file.number(), bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) fail_errno("write", path);
    if (written > 0) bytes.remove_prefix(written);
  }
}

std::string read_file(const std::string& path) {
  const Descriptor file = open_file(path, O_RDONLY);
  std::string content;
  std::array<char, 65536> chunk;
  while (true) {
    const ssize_t got = ::read(file.number(), chunk.data(), chunk.size());
    if (got < 0) fail_errno("read", path);
    if (got == 0) return content;
    content.append(chunk.data(), got);
  }
}

std::string read_named_file(const std::string& path) {
  try {
    return read_file(path == "-" ? "/dev/stdin" : path);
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

void sync_path(const std::string& path) {
  if (::fsync(open_file(path, O_RDONLY).number()) != 0) fail_errno("sync", path);
}

bool publish_file(const std::string& draft, const std::string& path, bool replace) {
  sync_path(draft);
  if (replace) {
    if (::rename(draft.c_str(), path.c_str()) != 0) fail_errno("write", path);
  } else {
    if (::link(draft.c_str(), path.c_str()) != 0) {
      if (errno == EEXIST) return false;
      fail_errno("create", path);
    }
    ::unlink(draft.c_str());
  }
  sync_path(std::filesystem::absolute(path).parent_path());
  return true;
}

ScratchFolder::ScratchFolder(const std::filesystem::path& parent)
    : path_(std::filesystem::absolute(parent / (".skimdex-" + unique_name().substr(0, 12)))) {
  if (::mkdir(path_.c_str(), 0700) != 0) fail_errno("write in", path_.parent_path().native());
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace skimdex
