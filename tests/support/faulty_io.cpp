// Preloaded, it makes reads crash or hang on files whose names say so. Writes to files whose names end as FULL_AT or
// STUCK_AT does get halfway, and then find the disk full or never return.
//
// Each change under the folder STEP_FOLDER is a step, and adds a byte to the file STEP_FILE. The step FULL_STEP finds
// the disk full, and the step KILL_STEP kills the process group. A write gets halfway first. Nothing can be
// synced while the file NO_SYNC_IF exists.
//
// With LINKS=folder, hard links work only within a folder, as on AFS and EOS, and with LINKS=none not at all. With
// RENAME_FLAGS=none, renameat2 refuses its flags, as on those and on NFS. SLOW_RENAME makes room for races,
// and STOP_IN_CLAIM stops the process just before it commits a version that it has claimed.
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstddef>
#include <cstdlib>
#include <filesystem>
#include <string>

namespace {

std::string path_of(int descriptor) {
  std::array<char, 4096> target{};
  const std::string link = "/proc/self/fd/" + std::to_string(descriptor);
  return ::readlink(link.c_str(), target.data(), target.size() - 1) < 0 ? "" : target.data();
}

[[noreturn]] void hang(const std::string& path) {
  ::open((path + ".hanging").c_str(), O_CREAT, 0600);
  while (true) ::pause();
}

/// Counts the step, and says whether it is to fail.
bool is_fatal_step(const std::string& path) {
  const char* folder = std::getenv("STEP_FOLDER");
  const char* counter = std::getenv("STEP_FILE");
  if (folder == nullptr || counter == nullptr || !std::filesystem::absolute(path).native().starts_with(folder)) {
    return false;
  }
  const int steps = ::open(counter, O_WRONLY | O_APPEND | O_CREAT, 0600);
  ::syscall(SYS_write, steps, ".", 1);
  const std::string step = std::to_string(::lseek(steps, 0, SEEK_CUR));
  ::close(steps);
  const auto is_at = [&](const char* variable) {
    return std::getenv(variable) != nullptr && step == std::getenv(variable);
  };
  return is_at("FULL_STEP") || is_at("KILL_STEP");
}

int fail_step() {
  if (std::getenv("KILL_STEP") != nullptr) ::kill(0, SIGKILL);
  errno = ENOSPC;
  return -1;
}

template <typename... Arguments>
int change_badly(const std::string& path, long call, Arguments... arguments) {
  return is_fatal_step(path) ? fail_step() : static_cast<int>(::syscall(call, arguments...));
}

template <typename Write>
ssize_t write_badly(int descriptor, size_t size, const Write& write_first) {
  const std::string path = path_of(descriptor);
  const auto is_named = [&](const char* variable) {
    return std::getenv(variable) != nullptr && path.ends_with(std::getenv(variable));
  };
  if (!is_named("FULL_AT") && !is_named("STUCK_AT") && !(path.starts_with('/') && is_fatal_step(path)))
    return write_first(size);
  write_first(size / 2);
  if (is_named("STUCK_AT")) hang(path);
  return fail_step();
}

bool is_set_to(const char* variable, std::string_view value) {
  return std::getenv(variable) != nullptr && std::getenv(variable) == value;
}

/// In the kernel, since programs make this call without a function that could be replaced.
[[gnu::constructor]] void refuse_rename_flags() {
  if (!is_set_to("RENAME_FLAGS", "none")) return;
  std::array<sock_filter, 4> filter{{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                                     BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_renameat2, 0, 1),
                                     BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EINVAL),
                                     BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)}};
  const sock_fprog program{filter.size(), filter.data()};
  if (::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 || ::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0)
    std::abort();
}

}  // namespace

extern "C" ssize_t pread(int descriptor, void* bytes, size_t size, off_t position) {
  const std::string path = path_of(descriptor);
  const bool is_first_time =
      path.ends_with("crash-once.root") && ::open((path + ".crashed").c_str(), O_CREAT | O_EXCL, 0600) >= 0;
  if (path.ends_with("crash.root") || is_first_time) std::raise(SIGSEGV);
  if (path.ends_with("hang.root")) hang(path);
  return ::syscall(SYS_pread64, descriptor, bytes, size, position);
}

extern "C" ssize_t write(int descriptor, const void* bytes, size_t size) {
  return write_badly(descriptor, size, [&](size_t part) { return ::syscall(SYS_write, descriptor, bytes, part); });
}

extern "C" ssize_t pwrite64(int descriptor, const void* bytes, size_t size, off64_t position) {
  return write_badly(descriptor, size,
                     [&](size_t part) { return ::syscall(SYS_pwrite64, descriptor, bytes, part, position); });
}

extern "C" int fsync(int descriptor) {
  const char* sign = std::getenv("NO_SYNC_IF");
  return sign != nullptr && ::access(sign, F_OK) == 0 ? fail_step()
                                                      : change_badly(path_of(descriptor), SYS_fsync, descriptor);
}

extern "C" int mkdir(const char* path, mode_t mode) noexcept {
  return change_badly(path, SYS_mkdirat, AT_FDCWD, path, mode);
}
extern "C" int unlink(const char* path) noexcept { return change_badly(path, SYS_unlinkat, AT_FDCWD, path, 0); }

extern "C" int link(const char* from, const char* to) noexcept {
  const auto folder_of = [](const char* path) { return std::filesystem::absolute(path).parent_path(); };
  if (is_set_to("LINKS", "none") || (is_set_to("LINKS", "folder") && folder_of(from) != folder_of(to))) {
    errno = is_set_to("LINKS", "none") ? EPERM : EXDEV;
    return -1;
  }
  return change_badly(to, SYS_linkat, AT_FDCWD, from, AT_FDCWD, to, 0);
}

extern "C" int rename(const char* from, const char* to) noexcept {
  if (std::getenv("SLOW_RENAME") != nullptr) ::usleep(100'000);
  if (std::getenv("STOP_IN_CLAIM") != nullptr &&
      std::string_view(from).find("/versions/.claim-") != std::string_view::npos)
    std::raise(SIGSTOP);
  return change_badly(to, SYS_renameat, AT_FDCWD, from, AT_FDCWD, to);
}
