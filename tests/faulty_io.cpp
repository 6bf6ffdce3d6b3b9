// Preloaded, it makes reads crash or hang on files whose names say so. Writes to files whose names end as FULL_AT or
// STUCK_AT does get halfway, and then find the disk full or never return.
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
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

template <typename Write>
ssize_t write_badly(int descriptor, size_t size, const Write& write_first) {
  const std::string path = path_of(descriptor);
  const auto is_named = [&](const char* variable) {
    return std::getenv(variable) != nullptr && path.ends_with(std::getenv(variable));
  };
  if (!is_named("FULL_AT") && !is_named("STUCK_AT")) return write_first(size);
  write_first(size / 2);
  if (is_named("STUCK_AT")) hang(path);
  errno = ENOSPC;
  return -1;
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
