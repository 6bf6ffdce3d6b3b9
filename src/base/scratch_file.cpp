#include "base/scratch_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>

#include "base/checksum.h"

namespace skimdex::inline base {

std::string read_part(const std::string& path, std::uint64_t offset, std::uint64_t size) {
  const Descriptor file = open_file(path, O_RDONLY);
  const auto end = static_cast<std::uint64_t>(std::max<off_t>(0, ::lseek(file.number(), 0, SEEK_END)));
  std::string bytes(std::min(size, end - std::min(offset, end)), '\0');
  bytes.resize(read_at(file, offset, bytes, path));
  return bytes;
}

std::string Slice::read() const {
  std::string bytes = read_part(path, offset, size);
  if (skimdex::checksum(bytes) != checksum) fail(ErrorCode::kDamaged, "the scratch file {} is damaged", path);
  return bytes;
}

ScratchFile::ScratchFile(std::string path)
    : path_(std::move(path)), file_(open_file(path_, O_WRONLY | O_CREAT | O_TRUNC)) {}

Slice ScratchFile::add(std::string_view bytes) {
  write_all(file_, bytes, path_);
  return {path_, std::exchange(size_, size_ + bytes.size()), bytes.size(), checksum(bytes)};
}

void ScratchFile::add_record(std::string_view bytes) {
  add(std::string(bytes_of(std::array<std::uint64_t, 2>{bytes.size(), checksum(bytes)})).append(bytes));
  ++records_;
}

std::string_view RecordReader::take(std::uint64_t size) {
  constexpr std::uint64_t kMinReadBytes = 32 << 10;
  if (buffer_.size() - used_ < size) {
    buffer_ = read_part(path_, offset_, std::max(size, kMinReadBytes));
    used_ = 0;
  }
  if (buffer_.size() < size) fail(ErrorCode::kDamaged, "the scratch file {} is damaged", path_);
  offset_ += size;
  return std::string_view(buffer_).substr(std::exchange(used_, used_ + size), size);
}

std::optional<std::string> RecordReader::next() {
  using Header = std::array<std::uint64_t, 2>;
  if (records_left_ == 0) return std::nullopt;
  const auto [size, sum] = Cursor(take(sizeof(Header))).fixed<Header>();
  --records_left_;
  std::string record(take(size));
  if (checksum(record) != sum) fail(ErrorCode::kDamaged, "the scratch file {} is damaged", path_);
  return record;
}

}  // namespace skimdex::inline base
