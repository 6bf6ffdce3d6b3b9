// Containers: ZIP64 with no compression, and with a checksum of the directory as its comment.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace skimdex {

struct ZipEntry {
  std::string name;
  std::uint32_t size = 0;
  std::uint32_t crc = 0;
  std::uint32_t changed_s = 0;
  /// The permission bits.
  std::uint32_t mode = 0644;
  /// Of its header.
  std::uint32_t offset = 0;

  /// The bytes of its header and data.
  [[nodiscard]] std::uint32_t span() const;
  /// What stands before its data.
  [[nodiscard]] std::string header() const;
};

std::uint32_t zip_header_bytes(std::size_t name_bytes);

/// One container in memory. It must stay under 4 GB.
class ZipBuilder {
 public:
  /// Takes the entry's checksum as it is, so a copy of damaged data stays recognisable.
  void add(ZipEntry entry, std::string_view data);
  /// The size of the finished container, with one more entry.
  [[nodiscard]] std::uint64_t bytes_with(const ZipEntry& entry) const;
  void clear();

  [[nodiscard]] const std::vector<ZipEntry>& entries() const { return entries_; }
  [[nodiscard]] std::string_view data_of(const ZipEntry& entry) const;
  /// The container is these two, joined.
  [[nodiscard]] std::string_view body() const { return body_; }
  [[nodiscard]] std::string ending() const;

 private:
  std::vector<ZipEntry> entries_;
  std::string body_;
  std::string directory_;
};

/// Throws ErrorCode::kDamaged.
std::vector<ZipEntry> zip_directory(std::uint64_t container_bytes,
                                    const std::function<std::string(std::uint64_t offset, std::uint64_t size)>& read);

}  // namespace skimdex
