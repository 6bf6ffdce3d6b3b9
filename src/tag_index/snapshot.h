#pragma once

#include <memory>
#include <mutex>

#include "tag_index/manifest.h"
#include "tag_index/object.h"

namespace skimdex {

class Segment;

/// 0 if the store holds no dataset.
std::uint64_t latest_version(const Store& store);

/// The store of a dataset that must exist.
std::shared_ptr<Store> open_existing(const std::string& dataset);

/// Whether pruning has left only a stub of it. A damaged version has not expired.
bool is_expired(const Store& store, std::uint64_t version);

/// Nothing if it has expired.
std::optional<Manifest> find_manifest(const Store& store, std::uint64_t version);

/// One version of a dataset, for reading. Thread-safe. It opens segments and pages of files when first asked for them,
/// and keeps its version from being pruned.
class Snapshot {
 public:
  /// With no version, the latest.
  explicit Snapshot(std::shared_ptr<const Store> store, std::optional<std::uint64_t> version = std::nullopt);

  [[nodiscard]] const Store& store() const { return *store_; }
  [[nodiscard]] std::uint64_t version() const { return version_; }
  [[nodiscard]] const Manifest& manifest() const { return manifest_; }
  [[nodiscard]] const Catalog& catalog() const { return catalog_; }
  [[nodiscard]] std::uint64_t events() const { return manifest_.events(); }

  [[nodiscard]] std::shared_ptr<const Segment> segment(std::uint32_t index) const;
  /// Stays valid as long as the snapshot.
  [[nodiscard]] const FileRecord& file(std::uint64_t number) const;

 private:
  std::shared_ptr<const Store> store_;
  std::uint64_t version_;
  ObjectReader held_;
  Manifest manifest_;
  std::vector<LabelInfo> labels_;
  Catalog catalog_;
  mutable std::mutex mutex_;
  mutable std::vector<std::shared_ptr<const Segment>> segments_;
  mutable std::size_t kept_segments_ = 0;
  mutable std::vector<std::vector<FileRecord>> pages_;
};

/// Finds the file of each row of an extent, for rows that ascend.
class FileCursor {
 public:
  FileCursor(const Snapshot& snapshot, const Extent& extent);

  /// `row` counts from the start of the segment.
  void seek(std::uint32_t row);

  [[nodiscard]] std::uint64_t number() const { return number_; }
  [[nodiscard]] const FileRecord& file() const { return *file_; }
  /// The row that entry 0 would have, and the one after the file's last entry. They may lie outside the segment.
  [[nodiscard]] std::int64_t begin_row() const { return begin_row_; }
  [[nodiscard]] std::int64_t end_row() const { return begin_row_ + static_cast<std::int64_t>(file_->entries()); }

 private:
  const Snapshot* snapshot_;
  std::uint64_t number_;
  std::int64_t begin_row_;
  const FileRecord* file_;
};

}  // namespace skimdex
