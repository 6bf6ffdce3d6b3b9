// Files that one command writes for itself or its workers.
#pragma once

#include <optional>

#include "base/file.h"
#include "base/serial.h"

namespace skimdex::inline base {

/// A reference to a range of bytes in a scratch file.
struct Slice {
  std::string path;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  std::uint64_t checksum = 0;

  SKIMDEX_FIELDS(path, offset, size, checksum)

  /// Reads the bytes. Throws ErrorCode::kDamaged if they do not match the checksum.
  [[nodiscard]] std::string read() const;
};

/// A temporary file that is written by appending. It overwrites any file that an earlier attempt left at its path.
class ScratchFile {
 public:
  explicit ScratchFile(std::string path);

  [[nodiscard]] const std::string& path() const { return path_; }
  Slice add(std::string_view bytes);
  /// Appends `bytes` after their size and checksum, so that a RecordReader can read them back.
  void add_record(std::string_view bytes);
  [[nodiscard]] std::uint64_t records() const { return records_; }

 private:
  std::string path_;
  Descriptor file_;
  std::uint64_t size_ = 0;
  std::uint64_t records_ = 0;
};

class RecordReader {
 public:
  RecordReader(std::string path, std::uint64_t records) : path_(std::move(path)), records_left_(records) {}

  /// Returns the next record that ScratchFile::add_record() wrote, or nullopt after the last.
  std::optional<std::string> next();

 private:
  /// Returns the next `size` bytes, which are valid until the next call.
  std::string_view take(std::uint64_t size);

  std::string path_;
  std::uint64_t records_left_;
  std::uint64_t offset_ = 0;
  /// The read-ahead buffer. It starts at the file offset `offset_` - `used_`.
  std::string buffer_;
  std::size_t used_ = 0;
};

/// Reads `size` bytes at `offset`, or fewer if the file ends first.
std::string read_part(const std::string& path, std::uint64_t offset, std::uint64_t size);

}  // namespace skimdex::inline base
