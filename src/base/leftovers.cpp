#include "base/leftovers.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <map>

#include "base/checksum.h"
#include "base/fail.h"
#include "base/text.h"

namespace skimdex::inline base {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPrefix = ".skimdex-";
constexpr std::size_t kIdDigits = 12;
constexpr const char* kLockName = ".lock";
/// Some cluster file systems do not share locks between machines, so a folder must also have been idle for this long.
constexpr std::chrono::days kIdleTimeElsewhere{7};
/// A folder is not listed again for this many times as long as the listing took, so a huge one cannot slow the program.
constexpr int kListingPauseFactor = 50;

/// Returns an id of the kernel's boot and the PID namespace. Processes with the same id see each other's process ids.
std::string machine_id() {
  try {
    const std::string space = fs::read_symlink("/proc/self/ns/pid");
    return digest(read_file("/proc/sys/kernel/random/boot_id") + space).substr(0, kIdDigits);
  } catch (const std::exception&) {
    return unique_name().substr(0, kIdDigits);
  }
}

/// Locks with fcntl, since GPFS shares fcntl locks between machines, but not flock locks.
bool take_lock(const Descriptor& file) {
  struct flock whole{};
  whole.l_type = F_WRLCK;
  return ::fcntl(file.number(), F_SETLK, &whole) == 0;
}

bool is_abandoned_elsewhere(const fs::path& folder) {
  const fs::file_time_type limit = fs::file_time_type::clock::now() - kIdleTimeElsewhere;
  if (!fs::is_directory(folder) || fs::last_write_time(folder) > limit) return false;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.last_write_time() > limit) return false;
  }
  return take_lock(open_file(folder / kLockName, O_RDWR));
}

bool is_leftover(const fs::path& path, std::string_view machine, uid_t user) try {
  const std::string name = path.filename();
  const std::size_t id_start = kPrefix.size() + kIdDigits + 1;
  if (!name.starts_with(kPrefix) || name.size() <= id_start + 1 + kIdDigits) return false;
  const pid_t process = number_in<pid_t>(name.substr(id_start, name.size() - id_start - 1 - kIdDigits)).value_or(0);
  struct stat status{};
  if (process <= 0 || ::lstat(path.c_str(), &status) != 0 || status.st_uid != user || S_ISLNK(status.st_mode))
    return false;
  if (name.substr(kPrefix.size(), kIdDigits) != machine) return is_abandoned_elsewhere(path);
  return ::kill(process, 0) != 0 && errno == ESRCH;
} catch (const std::exception&) {
  return false;
}

}  // namespace

std::string scratch_name() {
  return fmt::format("{}{}-{}-{}", kPrefix, machine_id(), ::getpid(), unique_name().substr(0, kIdDigits));
}

Descriptor lock_scratch_folder(const fs::path& folder) {
  const fs::path path = folder / kLockName;
  Descriptor file(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (take_lock(file)) return file;
  // Remove the file that could not be locked, or a machine that supports locks would take the folder for abandoned.
  ::unlink(path.c_str());
  return Descriptor();
}

void reclaim_leftovers(const fs::path& own) {
  using std::chrono::steady_clock;
  thread_local std::map<fs::path, steady_clock::time_point> paused_until;
  const steady_clock::time_point start = steady_clock::now();
  std::erase_if(paused_until, [&](const auto& pause) { return pause.second <= start; });
  const fs::path parent = own.parent_path();
  // A mount may show a different owner than the user, so the owner of the new entry is the one to compare with.
  struct stat status{};
  if (paused_until.contains(parent) || ::lstat(own.c_str(), &status) != 0) return;

  const std::string machine = own.filename().native().substr(kPrefix.size(), kIdDigits);
  std::vector<fs::path> leftovers;
  std::error_code error;
  for (fs::directory_iterator at(parent, error), end; !error && at != end; at.increment(error)) {
    if (is_leftover(at->path(), machine, status.st_uid)) leftovers.push_back(at->path());
  }
  paused_until[parent] = start + kListingPauseFactor * (steady_clock::now() - start);
  for (const fs::path& leftover : leftovers) fs::remove_all(leftover, error);
}

}  // namespace skimdex::inline base
