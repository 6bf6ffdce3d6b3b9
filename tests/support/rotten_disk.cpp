// Preloaded, this flips a bit of the byte ROTTEN_BYTE of the file ROTTEN_FILE whenever that is read. Unlike a write, it
// leaves the inode as it is.
#include <dlfcn.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

namespace {

ssize_t after_read(int descriptor, void* bytes, off_t position, ssize_t got) {
  const char* path = std::getenv("ROTTEN_FILE");
  const char* byte = std::getenv("ROTTEN_BYTE");
  const off_t offset = byte != nullptr ? std::strtoll(byte, nullptr, 10) - position : -1;
  struct stat rotten{};
  struct stat open{};
  if (offset >= 0 && offset < got && path != nullptr && ::stat(path, &rotten) == 0 && ::fstat(descriptor, &open) == 0 &&
      rotten.st_dev == open.st_dev && rotten.st_ino == open.st_ino) {
    static_cast<char*>(bytes)[offset] ^= 4;
  }
  return got;
}

}  // namespace

extern "C" ssize_t pread(int descriptor, void* bytes, size_t size, off_t position) {
  static const auto kNext = reinterpret_cast<decltype(&pread)>(::dlsym(RTLD_NEXT, "pread"));
  return after_read(descriptor, bytes, position, kNext(descriptor, bytes, size, position));
}
