// Files that one command writes for itself or its workers.
#pragma once

#include <optional>

#include "base/file.h"
#include "base/serial.h"

namespace skimdex {

/// Some bytes of a scratch file.
struct Slice {
  std::string path;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  std::uint64_t checksum = 0;

  SKIMDEX_FIELDS(path, offset, size, checksum)

  /// Throws ErrorCode::kDamaged unless they are as they were written.
  [[nodiscard]] std::string read() const;
};

/// Replaces a file that an earlier attempt left.
class ScratchFile {
 public:
  explicit ScratchFile(std::string path);

  [[nodiscard]] const std::string& path() const { return path_; }
  Slice add(std::string_view bytes);
  /// For a RecordReader.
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
  RecordReader(std::string path, std::uint64_t records) : path_(std::move(path)), left_(records) {}

  /// Nothing after the last.
  std::optional<std::string> next();

 private:
  /// Lasts until the next call.
  std::string_view take(std::uint64_t size);

  std::string path_;
  std::uint64_t left_;
  std::uint64_t offset_ = 0;
  /// Read ahead, from `offset_` - `used_` on.
  std::string held_;
  std::size_t used_ = 0;
};

/// Fewer bytes than `size` if the file ends first.
std::string read_part(const std::string& path, std::uint64_t offset, std::uint64_t size);

}  // namespace skimdex
