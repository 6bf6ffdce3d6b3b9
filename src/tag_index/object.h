// The frame around every stored object: a header, checksummed sections, and a trailer that points to the root section.
#pragma once

#include "base/serial.h"
#include "storage/store.h"

namespace skimdex::tag_index {

/// The format version that is written. Every earlier version can be read too.
inline constexpr std::uint32_t kFormatVersion = 2;

/// Each kind of object starts with its own eight bytes.
inline constexpr std::string_view kSegmentMagic = "SKXSEGMT";
inline constexpr std::string_view kManifestMagic = "SKXMANIF";
inline constexpr std::string_view kPagesMagic = "SKXPAGES";
inline constexpr std::string_view kChecksumsMagic = "SKXCKSUM";

/// Fuzzing builds skip checksums, so that damaged bytes reach the decoders.
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
inline constexpr bool kVerifiesChecksums = false;
#else
inline constexpr bool kVerifiesChecksums = true;
#endif

/// Returns the error for a damaged part of a dataset.
Error damage_error(std::string_view address, std::string_view what);

/// Where some bytes of an object are, and what they must hash to.
struct Section {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  std::uint64_t checksum = 0;

  SKIMDEX_FIELDS(offset, size, checksum)
};

class ObjectWriter {
 public:
  ObjectWriter(storage::Store& store, const std::string& name, std::string_view magic)
      : ObjectWriter(store.create(name), magic) {}
  ObjectWriter(std::unique_ptr<storage::Upload> upload, std::string_view magic);

  /// Appends bytes that carry their own checksums, and returns their offset, which is a multiple of 64.
  std::uint64_t place(std::string_view bytes);
  Section add(std::string_view bytes);
  /// Publishes the object. Returns false if another writer took its name first.
  bool finish(std::string_view root);
  /// Publishes the object over an existing one. Returns false if a reader holds that one.
  bool finish_as_replacement(std::string_view root);

  [[nodiscard]] std::uint64_t size() const { return size_; }

 private:
  void append_root(std::string_view root);

  std::unique_ptr<storage::Upload> upload_;
  std::string header_;
  std::uint64_t size_ = 0;
};

/// Reads a stored object. Thread-safe. Any damage throws ErrorCode::kDamaged, naming the object.
class ObjectReader {
 public:
  /// Opening a manifest also holds it, so that its version is not pruned while it is read.
  ObjectReader(const storage::Store& store, const std::string& name, std::string_view magic);
  ObjectReader(std::string address, std::unique_ptr<storage::Blob> blob, std::string_view magic);

  [[nodiscard]] std::uint32_t format() const { return format_; }
  [[nodiscard]] std::string_view root() const { return root_; }
  /// Returns the bytes of a section, after checking its bounds and its checksum.
  [[nodiscard]] std::string_view read(const Section& section) const;
  /// Checks only the bounds, and so is meant for a section that read() has verified before.
  [[nodiscard]] std::string_view read_again(const Section& section) const;

  template <typename T>
  [[nodiscard]] std::span<const T> array(const Section& section) const {
    return values_in<T>(read(section));
  }

  void require_checksum(bool matches, std::string_view what) const { require(matches || !kVerifiesChecksums, what); }
  void require(bool holds, std::string_view what) const {
    if (!holds) fail_damaged(what);
  }

 private:
  [[noreturn]] void fail_damaged(std::string_view what) const;

  std::string address_;
  std::unique_ptr<storage::Blob> blob_;
  std::uint32_t format_ = 0;
  std::string_view root_;
};

}  // namespace skimdex::tag_index
