// Preloaded into workers, it makes them crash or hang on files whose names say so.
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <string>

namespace {

void misbehave(int descriptor) {
  std::array<char, 4096> target{};
  if (::readlink(("/proc/self/fd/" + std::to_string(descriptor)).c_str(), target.data(), target.size() - 1) < 0) return;
  const std::string path = target.data();
  if (path.ends_with("crash.root")) std::raise(SIGSEGV);
  if (path.ends_with("crash-once.root") && ::open((path + ".crashed").c_str(), O_CREAT | O_EXCL, 0600) >= 0)
    std::raise(SIGSEGV);
  if (!path.ends_with("hang.root")) return;
  ::open((path + ".hanging").c_str(), O_CREAT, 0600);
  while (true) ::pause();
}

}  // namespace

extern "C" ssize_t pread(int descriptor, void* bytes, size_t size, off_t position) {
  misbehave(descriptor);
  return ::syscall(SYS_pread64, descriptor, bytes, size, position);
}
