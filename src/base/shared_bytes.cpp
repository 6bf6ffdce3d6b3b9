#include "base/shared_bytes.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/fail.h"

namespace skimdex::inline base {

SharedBytes map_file(const Descriptor& file, std::string_view path) {
  const off_t end = ::lseek(file.number(), 0, SEEK_END);
  if (end < 0) fail_errno("read", path);
  if (end == 0) return {};
  const auto size = static_cast<std::size_t>(end);
  void* start = ::mmap(nullptr, size, PROT_READ, MAP_SHARED, file.number(), 0);
  if (start == MAP_FAILED) fail_errno("read", path);
  return {{start, [size](void* mapped) { ::munmap(mapped, size); }}, {static_cast<const char*>(start), size}};
}

SharedBytes map_file(const std::string& path) { return map_file(open_file(path, O_RDONLY), path); }

SharedBytes aligned_copy(std::string_view bytes) {
  static constexpr std::align_val_t kAlignment{64};
  auto* start = static_cast<char*>(::operator new(bytes.size(), kAlignment));
  bytes.copy(start, bytes.size());
  return {{start, [](char* copy) { ::operator delete(copy, kAlignment); }}, {start, bytes.size()}};
}

}  // namespace skimdex::inline base
