#pragma once

#include <memory>
#include <mutex>

#include "expr/request_language.h"
#include "skimdex/description.h"
#include "tag_index/manifest.h"
#include "tag_index/object.h"

namespace skimdex::tag_index {

class Segment;

/// Returns 0 if the store holds no dataset.
std::uint64_t latest_version(const storage::Store& store);

/// Opens the store of a dataset. Throws if there is no such dataset.
std::shared_ptr<storage::Store> open_existing(const std::string& dataset);

/// Whether pruning has left only a stub of the version. A damaged version has not expired.
bool is_expired(const storage::Store& store, std::uint64_t version);

/// Returns nothing if the version has expired.
std::optional<Manifest> find_manifest(const storage::Store& store, std::uint64_t version);

/// One version of a dataset, for reading. It opens segments and pages of files when first asked for them, and keeps its
/// version from being pruned. Thread-safe.
class Snapshot {
 public:
  /// Opens the latest version unless `version` is given.
  explicit Snapshot(std::shared_ptr<const storage::Store> store, std::optional<std::uint64_t> version = std::nullopt);
  /// The same version as `base`, whose catalog also has what `language` adds. Throws if a definition is wrong.
  Snapshot(const Snapshot& base, const expr::RequestLanguage& language);
  Snapshot(const Snapshot&) = delete;
  Snapshot& operator=(const Snapshot&) = delete;

  [[nodiscard]] const storage::Store& store() const { return *stored_->store; }
  [[nodiscard]] std::uint64_t version() const { return stored_->version; }
  [[nodiscard]] const Manifest& manifest() const { return stored_->manifest; }
  [[nodiscard]] const expr::Catalog& catalog() const { return catalog_; }
  [[nodiscard]] std::uint64_t events() const { return manifest().events(); }
  /// What the catalog has that the dataset does not store.
  [[nodiscard]] expr::RequestLanguage added_language() const {
    const auto added = catalog_.definitions().subspan(manifest().settings.definitions.size());
    return {{added.begin(), added.end()}, catalog_.dialect(), tables_, variations_, !catalog_.cut_variations().empty()};
  }
  /// Tells this version from one of the same number in another dataset. It is never 0.
  [[nodiscard]] std::uint64_t manifest_checksum() const { return checksum(encode(manifest())) | 1; }

  [[nodiscard]] std::shared_ptr<const Segment> segment(std::uint32_t index) const;
  /// The record stays valid as long as the snapshot.
  [[nodiscard]] const FileRecord& file(std::uint64_t number) const;
  /// Returns the files of all joins.
  [[nodiscard]] std::vector<SourceRef> joined_sources() const;
  /// Returns what samples_in() does. Only the first call reads the records of the files.
  [[nodiscard]] const std::vector<SampleDescription>& samples() const;

 private:
  /// What snapshots that differ only in their definitions share.
  struct Stored {
    Stored(std::shared_ptr<const storage::Store> own_store, std::optional<std::uint64_t> wanted_version);

    std::shared_ptr<const storage::Store> store;
    std::uint64_t version;
    /// Holding the manifest open keeps the version from being pruned.
    ObjectReader manifest_object;
    Manifest manifest;
    std::vector<expr::LabelInfo> labels;

    std::mutex samples_mutex;
    std::optional<std::vector<SampleDescription>> samples;

    /// Guards the members below.
    std::mutex mutex;
    std::vector<std::shared_ptr<const Segment>> segments;
    std::size_t kept_segments = 0;
    std::vector<std::vector<FileRecord>> pages;
  };

  std::shared_ptr<Stored> stored_;
  /// These three are empty unless a language was added.
  std::vector<expr::Definition> all_definitions_;
  std::vector<expr::LookupTable> tables_;
  std::vector<expr::Variation> variations_;
  expr::Catalog catalog_;
};

/// Finds the file of each row of an extent, for rows that ascend.
class FileCursor {
 public:
  FileCursor(const Snapshot& snapshot, const Extent& extent);
  /// For rows that all lie in one file, and start at its `first_entry`.
  FileCursor(const FileRecord& file, std::uint64_t first_entry)
      : snapshot_(nullptr), number_(0), begin_row_(-static_cast<std::int64_t>(first_entry)), file_(&file) {}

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

}  // namespace skimdex::tag_index
