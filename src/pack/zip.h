// A container is an uncompressed ZIP64 archive, whose comment holds a checksum of its central directory.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace skimdex::pack {

struct ZipEntry {
  std::string name;
  std::uint32_t size = 0;
  std::uint32_t crc = 0;
  std::uint32_t changed_s = 0;
  /// The permission bits.
  std::uint32_t mode = 0644;
  /// The offset of the local header in the container.
  std::uint32_t offset = 0;

  /// Returns the size of the local header and the data together.
  [[nodiscard]] std::uint32_t span() const;
  /// Returns the local header, which precedes the data.
  [[nodiscard]] std::string header() const;
};

std::uint32_t zip_header_bytes(std::size_t name_bytes);

/// Builds one container in memory. The container must stay under 4 GB.
class ZipBuilder {
 public:
  /// Adds an entry without recomputing its CRC, so that a copy of damaged data is still detected as damaged.
  void add(ZipEntry entry, std::string_view data);
  /// Returns the size that the finished container would have if `entry` were added.
  [[nodiscard]] std::uint64_t bytes_with(const ZipEntry& entry) const;
  void clear();

  [[nodiscard]] const std::vector<ZipEntry>& entries() const { return entries_; }
  [[nodiscard]] std::string_view data_of(const ZipEntry& entry) const;
  /// The finished container is body() followed by trailer().
  [[nodiscard]] std::string_view body() const { return body_; }
  [[nodiscard]] std::string trailer() const;

 private:
  std::vector<ZipEntry> entries_;
  std::string body_;
  std::string directory_;
};

/// Reads a container's central directory. Throws ErrorCode::kDamaged if it is truncated or damaged.
std::vector<ZipEntry> zip_directory(std::uint64_t container_bytes,
                                    const std::function<std::string(std::uint64_t offset, std::uint64_t size)>& read);

}  // namespace skimdex::pack
