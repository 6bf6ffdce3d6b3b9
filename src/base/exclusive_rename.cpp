// No single system call renames without replacing on every file system. NFS, AFS and most FUSE file systems lack
// RENAME_NOREPLACE, AFS and EOS link only within a folder, and FAT and many FUSE file systems do not link at all.
#include "base/exclusive_rename.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <optional>

#include "base/checksum.h"
#include "base/fail.h"
#include "base/leftovers.h"
#include "base/waiting.h"

namespace skimdex::inline base {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

/// A NameLock is held for only two system calls, so a lock that lasts this long was left by a killed process.
constexpr std::chrono::seconds kStaleLockAge{5};
constexpr std::chrono::seconds kLockTimeout{60};

bool errno_is_among(std::initializer_list<int> numbers) { return std::ranges::count(numbers, errno) > 0; }

/// Returns whether a system call created the name `to`, or nullopt if the file system does not support the call.
std::optional<bool> outcome_of(long result, const fs::path& to) {
  if (result == 0) return true;
  if (errno == EEXIST) return false;
  if (errno_is_among({EXDEV, EPERM, EACCES, EMLINK, EINVAL, ENOSYS, EOPNOTSUPP})) return std::nullopt;
  fail_errno("create", to.native());
}

void move_towards(const fs::path& from, const fs::path& next, const fs::path& to) {
  if (::rename(from.c_str(), next.c_str()) != 0) fail_errno("create", to.native());
}

std::optional<bool> rename_by_link(const fs::path& from, const fs::path& to) {
  const std::optional<bool> is_linked = outcome_of(::link(from.c_str(), to.c_str()), to);
  if (is_linked == true) ::unlink(from.c_str());
  return is_linked;
}

std::optional<bool> rename_by_flag(const fs::path& from, const fs::path& to) {
  return outcome_of(::syscall(SYS_renameat2, AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE), to);
}

std::optional<bool> rename_by_link_within_folder(const fs::path& from, const fs::path& to) {
  const fs::path beside = to.parent_path() / scratch_name();
  move_towards(from, beside, to);
  std::optional<bool> is_linked;
  try {
    is_linked = rename_by_link(beside, to);
  } catch (const Error&) {
    ::unlink(beside.c_str());
    throw;
  }
  if (is_linked != true) move_towards(beside, from, to);
  return is_linked;
}

/// A lock on creating one file name. The lock is a hidden folder beside that name, and contains its holder's file.
/// It is taken by renaming another folder onto it, which fails unless the lock folder is empty or absent.
///
/// A stale lock is broken by deleting the file in it. A holder that was merely slow then has nothing left to rename,
/// so it fails, and can never replace the file of the next holder.
class NameLock {
 public:
  /// Takes the lock on `to`, and moves the file `from` into the lock folder.
  NameLock(const fs::path& from, const fs::path& to)
      : folder_(to.parent_path() / (".claim-" + digest(to.filename().native()))), file_(folder_ / unique_name()) {
    const ScratchFolder scratch(to.parent_path());
    const fs::path staged = scratch.path() / "claim";
    if (::mkdir(staged.c_str(), 0777) != 0) fail_errno("create", to.native());
    move_towards(from, staged / file_.filename(), to);
    const Clock::time_point deadline = Clock::now() + kLockTimeout;
    while (::rename(staged.c_str(), folder_.c_str()) != 0) {
      // SFTP gives EPERM for any failure.
      if (!errno_is_among({ENOTEMPTY, EEXIST, EPERM}) || Clock::now() > deadline) fail_errno("lock", folder_.native());
      wait_for_holder();
    }
  }
  NameLock(const NameLock&) = delete;
  NameLock& operator=(const NameLock&) = delete;
  ~NameLock() {
    ::unlink(file_.c_str());
    ::rmdir(folder_.c_str());
  }

  [[nodiscard]] const fs::path& file() const { return file_; }

 private:
  void wait_for_holder() const {
    std::error_code ignored;
    const fs::directory_iterator first(folder_, ignored);
    const fs::path held = first == fs::directory_iterator() ? fs::path() : first->path();
    const Clock::time_point deadline = Clock::now() + kStaleLockAge;
    do {
      pause_with_jitter(std::chrono::milliseconds(10));
    } while (fs::exists(held, ignored) && Clock::now() < deadline);
    ::unlink(held.c_str());
    ::rmdir(folder_.c_str());
  }

  fs::path folder_;
  fs::path file_;
};

bool rename_under_lock(const fs::path& from, const fs::path& to) {
  const NameLock lock(from, to);
  struct stat existing{};
  const bool is_free = ::lstat(to.c_str(), &existing) != 0;
  if (is_free && errno != ENOENT) fail_errno("create", to.native());
  move_towards(lock.file(), is_free ? to : from, to);
  return is_free;
}

}  // namespace

bool rename_unless_taken(const fs::path& from, const fs::path& to) {
  for (const auto method : {rename_by_link, rename_by_flag, rename_by_link_within_folder}) {
    if (const std::optional<bool> is_renamed = method(from, to)) return *is_renamed;
  }
  return rename_under_lock(from, fs::absolute(to));
}

}  // namespace skimdex::inline base
