#include "cache/packs.h"

#include <fcntl.h>

#include <charconv>

#include "base/fail.h"

namespace skimdex {

namespace fs = std::filesystem;

Packs::Packs(fs::path folder, std::uint64_t pack_bytes) : folder_(std::move(folder)), pack_bytes_(pack_bytes) {
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) {
    const std::string name = entry.path().filename();
    std::uint64_t pack = 0;
    std::from_chars(name.data(), name.data() + name.size(), pack);
    std::error_code gone;
    const std::uint64_t size = entry.file_size(gone);
    if (!gone && entry.path() == path_of(folder_, pack)) sizes_[pack] = size;
  }
}

std::string Packs::path_of(const fs::path& folder, std::uint64_t pack) { return folder / fmt::format("{}.pack", pack); }

std::uint64_t Packs::total_bytes() const {
  std::uint64_t total = 0;
  for (const auto& [pack, size] : sizes_) total += size;
  return total;
}

PackPlace Packs::append(std::string_view bytes, std::uint64_t avoided) {
  std::uint64_t pack = sizes_.empty() ? 0 : sizes_.rbegin()->first;
  if (pack == 0 || pack == avoided || sizes_[pack] >= pack_bytes_) ++pack;
  const std::string path = path_of(folder_, pack);
  write_all(open_file(path, O_WRONLY | O_CREAT | O_APPEND), bytes, path);
  return {pack, std::exchange(sizes_[pack], sizes_[pack] + bytes.size())};
}

void Packs::remove(std::uint64_t pack) {
  fs::remove(path_of(folder_, pack));
  sizes_.erase(pack);
}

}  // namespace skimdex
