#include "cache/segment_files.h"

#include <fcntl.h>

#include <charconv>

#include "base/fail.h"

namespace skimdex::cache {

namespace fs = std::filesystem;

SegmentFiles::SegmentFiles(fs::path folder, std::uint64_t max_file_bytes)
    : folder_(std::move(folder)), max_file_bytes_(max_file_bytes) {
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) {
    const std::string name = entry.path().filename();
    std::uint64_t number = 0;
    std::from_chars(name.data(), name.data() + name.size(), number);
    std::error_code gone;
    const std::uint64_t size = entry.file_size(gone);
    if (!gone && entry.path() == path_of(folder_, number)) sizes_[number] = size;
  }
}

std::string SegmentFiles::path_of(const fs::path& folder, std::uint64_t number) {
  return folder / fmt::format("{}.pack", number);
}

std::uint64_t SegmentFiles::total_bytes() const {
  std::uint64_t total = 0;
  for (const auto& [number, size] : sizes_) total += size;
  return total;
}

SegmentLocation SegmentFiles::append(std::string_view bytes, std::uint64_t avoided) {
  std::uint64_t number = sizes_.empty() ? 0 : sizes_.rbegin()->first;
  if (number == 0 || number == avoided || sizes_[number] >= max_file_bytes_) ++number;
  const std::string path = path_of(folder_, number);
  const Descriptor file = open_file(path, O_WRONLY | O_CREAT | O_APPEND);
  const std::string padding(-sizes_[number] % kPieceAlignment, '\0');
  write_all(file, padding, path);
  write_all(file, bytes, path);
  const std::uint64_t offset = sizes_[number] + padding.size();
  sizes_[number] = offset + bytes.size();
  return {number, offset};
}

std::uint64_t SegmentFiles::adopt(const std::string& path) {
  const std::uint64_t number = sizes_.empty() ? 1 : sizes_.rbegin()->first + 1;
  fs::rename(path, path_of(folder_, number));
  sizes_[number] = fs::file_size(path_of(folder_, number));
  return number;
}

void SegmentFiles::remove(std::uint64_t number) {
  fs::remove(path_of(folder_, number));
  sizes_.erase(number);
}

}  // namespace skimdex::cache
