// ROOT has no checksums for ZSTD baskets, uncompressed ones or any record's key. So a dataset keeps its own, one for
// each block of each source, and all reading goes through them.
#pragma once

#include "base/source.h"
#include "tag_index/object.h"

namespace skimdex::tag_index {

/// The checksums of one file's blocks. Reading a block verifies its checksum, or learns it if it is not known yet.
class BlockChecksums {
 public:
  static constexpr std::uint64_t kBlockBytes = 16 << 10;

  /// Fills `bytes` from the file, starting at `position`.
  using Reader = std::function<void(std::uint64_t position, std::span<char> bytes)>;

  struct Entry {
    std::uint32_t block = 0;
    std::uint32_t checksum = 0;
  };

  /// The error for a block whose checksum differs from the known one.
  struct Mismatch : Error {
    Mismatch(const std::string& address, std::uint64_t at);

    std::uint64_t block;
  };

  /// Loads the checksums that the dataset has stored for `source`, if there are any.
  explicit BlockChecksums(const SourceRef& source);

  /// Reads and verifies a range of bytes, which must lie inside the file. Throws Mismatch.
  void read(const Reader& reader, std::uint64_t position, std::span<char> bytes);

  /// Widens a range of bytes to whole blocks.
  [[nodiscard]] EntryRange blocks_around(EntryRange bytes) const {
    return {start_of(bytes.begin / kBlockBytes), start_of((bytes.end + kBlockBytes - 1) / kBlockBytes)};
  }
  /// Verifies whole blocks that the caller has read itself. Throws Mismatch.
  void verify(std::uint64_t position, std::span<const char> bytes);

  enum class Blocks : std::uint8_t { kKnown, kUnknown, kAll };
  /// Reads the chosen blocks only to verify or learn their checksums. Throws Mismatch. By default each read is small
  /// enough to stay in the CPU's cache until it is hashed.
  void read_through(const Reader& reader, Blocks which, std::uint64_t blocks_in_read = 16);

  /// Takes over checksums that were learnt earlier, for blocks that have none.
  void adopt(std::span<const Entry> entries);
  /// Returns the checksums that have been learnt since the last call.
  Buffer<Entry> take_learnt() { return std::exchange(learnt_, {}); }
  [[nodiscard]] bool knows(std::uint64_t block) const { return checksums_[block] != 0; }

  /// Returns the digest for SourceRef::content, or an empty string if some checksum is unknown.
  [[nodiscard]] std::string content() const;
  /// Returns the checksums in the form that a dataset stores.
  [[nodiscard]] std::string_view bytes() const { return bytes_of(checksums_); }

 private:
  /// Reads and verifies whole blocks, starting at block `first`. The file's last block may be short.
  void read_blocks(const Reader& reader, std::uint64_t first, std::span<char> bytes);
  [[nodiscard]] std::uint64_t start_of(std::uint64_t block) const { return std::min(block * kBlockBytes, file_bytes_); }

  std::string address_;
  std::uint64_t file_bytes_;
  /// The checksum of each block, or 0 if it is not known.
  Buffer<std::uint32_t> checksums_;
  Buffer<Entry> learnt_;
  /// The last block of which only a part was wanted. It is kept since neighbouring records often share a block.
  std::optional<std::uint64_t> held_block_;
  Buffer<char> held_bytes_;
};

/// Reads the checksums that datasets have stored. It keeps the last object open, since neighbouring files share one.
class StoredChecksums {
 public:
  /// Returns the checksum of each block of `source`, or an empty span if none are stored. The span is valid until the
  /// next call.
  std::span<const std::uint32_t> of(const SourceRef& source);

 private:
  ChecksumLocation place_;
  std::optional<ObjectReader> object_;
};

/// Stores the BlockChecksums::bytes() of some files in one new object of a dataset. Both maps are keyed by address.
std::map<std::string, ChecksumLocation> store_checksums(storage::Store& store,
                                                        const std::map<std::string, std::string>& tables);

}  // namespace skimdex::tag_index
