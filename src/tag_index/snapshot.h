#pragma once

#include <memory>
#include <mutex>

#include "expr/request_language.h"
#include "skimdex/description.h"
#include "tag_index/manifest.h"

namespace skimdex::tag_index {

class Segment;

/// As a range of positions or of file numbers, this covers a whole dataset.
inline constexpr EntryRange kEverything{0, UINT64_MAX};

/// Returns 0 if the store holds no dataset.
std::uint64_t latest_version(const storage::Store& store);

/// Opens the store of a dataset. Throws if there is no such dataset.
std::shared_ptr<storage::Store> open_existing(const std::string& dataset);

/// Whether pruning has left only a stub of the version. A damaged version has not expired.
bool is_expired(const storage::Store& store, std::uint64_t version);

/// Returns what Snapshot::manifest_checksum() does, given the object of the version.
inline std::uint64_t checksum_of_version(const ObjectReader& version) { return checksum(version.root()) | 1; }

/// One version of a dataset, for reading. It reads pages and segments when first asked for them, and keeps its version
/// from being pruned. Thread-safe.
class Snapshot {
 public:
  /// Returns false if no event is wanted that has this schema and ids in these ranges. `ids` may be empty.
  using ExtentTest = std::function<bool(std::uint32_t schema, std::span<const IdColumn> ids)>;
  /// Returns false if none of the files that a summary describes is wanted.
  using FileTest = std::function<bool(const Summary&)>;
  /// Gets a file's number, its record, and the positions of its events.
  using FileVisitor = std::function<void(std::uint64_t number, const FileRecord&, EntryRange events)>;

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
  /// What the catalog has that the dataset does not store.
  [[nodiscard]] expr::RequestLanguage added_language() const {
    const auto added = catalog_.definitions().subspan(manifest().settings.definitions.size());
    return {{added.begin(), added.end()}, catalog_.dialect(), tables_, variations_, !catalog_.cut_variations().empty()};
  }
  /// Tells this version from one of the same number in another dataset. It is never 0.
  [[nodiscard]] std::uint64_t manifest_checksum() const { return stored_->checksum; }

  [[nodiscard]] std::uint64_t events() const { return root().extents.summary.events; }
  [[nodiscard]] std::uint64_t slots() const { return root().extents.summary.blocks; }
  /// Returns the total size of the files.
  [[nodiscard]] std::uint64_t source_bytes() const { return root().files.summary.bytes; }
  /// Returns the size of the segments, without the share of their rows that is dead.
  [[nodiscard]] std::uint64_t index_bytes() const { return root().extents.summary.bytes; }
  /// Returns how many of `events` each row of Manifest::schemas has.
  [[nodiscard]] std::vector<std::uint64_t> events_by_schema(EntryRange events) const;
  /// Returns the place in Manifest::schemas of the row with this SchemaRow::id.
  [[nodiscard]] std::uint32_t schema_with_id(std::uint32_t id) const;

  // The extents and records that these return stay valid, and in memory, as long as the snapshot.

  /// Returns the extents that overlap `events` and pass `test`, if that is given, in dataset order.
  [[nodiscard]] std::vector<const Extent*> extents(EntryRange events = kEverything, const ExtentTest& test = {}) const;
  /// These two throw if there is no such event or slot.
  [[nodiscard]] const Extent& extent_at(std::uint64_t position) const;
  [[nodiscard]] const Extent& extent_of_slot(std::uint64_t slot) const;
  /// The record of a file that has been removed has no address.
  [[nodiscard]] const FileRecord& file(std::uint64_t number) const;

  // These keep nothing, and so suit a pass over a large dataset.

  void for_each_extent(const std::function<void(const Extent&)>& visitor, EntryRange events = kEverything,
                       const ExtentTest& test = {}) const;
  /// Visits the files that have not been removed, in the order of their numbers.
  void for_each_file(const FileVisitor& visitor, EntryRange numbers = kEverything, const FileTest& test = {}) const;
  [[nodiscard]] FileRecord read_file(std::uint64_t number) const;
  /// Returns the positions of a file's events.
  [[nodiscard]] EntryRange events_of_file(std::uint64_t number) const;
  /// Returns the number of the file that has an event, and the positions of that file's events.
  [[nodiscard]] std::pair<std::uint64_t, EntryRange> file_at(std::uint64_t position) const;
  /// Returns the least file number that has no event before `position`.
  [[nodiscard]] std::uint64_t first_file_from(std::uint64_t position) const {
    return position == 0 ? 0 : file_at(position - 1).first + 1;
  }
  /// Returns the number of segments that hold the events.
  [[nodiscard]] std::uint64_t count_segments() const;

  [[nodiscard]] std::shared_ptr<const Segment> segment(const SegmentInfo& info) const;
  /// Returns the files of all joins.
  [[nodiscard]] std::vector<SourceRef> joined_sources() const;
  /// Returns what samples_in() does. Only the first call reads the records of the files.
  [[nodiscard]] const std::vector<SampleDescription>& samples() const;

  // These are for code that writes or checks versions.

  [[nodiscard]] const VersionRoot& root() const { return stored_->root; }
  /// For a version of format 1, this reads from a store in memory, into which the version has been converted.
  [[nodiscard]] const PageReader& pages() const { return stored_->pages; }
  [[nodiscard]] const PageTree& file_tree() const { return stored_->file_tree; }
  [[nodiscard]] const PageTree& extent_tree() const { return stored_->extent_tree; }
  [[nodiscard]] const PageTree& lookup_tree() const { return stored_->lookup_tree; }

 private:
  /// What snapshots that differ only in their definitions share.
  struct Stored {
    Stored(std::shared_ptr<const storage::Store> own_store, std::optional<std::uint64_t> wanted_version);

    std::shared_ptr<const storage::Store> store;
    std::uint64_t version;
    /// Holding the object open keeps the version from being pruned.
    ObjectReader object;
    std::uint64_t checksum;
    /// It is null unless the version has format 1.
    std::shared_ptr<storage::Store> converted;
    VersionRoot root;
    PageReader pages;
    PageTree file_tree;
    PageTree extent_tree;
    PageTree lookup_tree;
    Manifest manifest;
    std::unordered_map<std::uint32_t, std::uint32_t> schemas_by_id;
    std::vector<expr::LabelInfo> labels;

    std::mutex samples_mutex;
    std::optional<std::vector<SampleDescription>> samples;

    /// Guards the members below.
    std::mutex mutex;
    std::unordered_map<std::string, std::shared_ptr<const Segment>> segments;
    /// The keys are the first slots.
    std::map<std::uint64_t, Extent> extents;
    std::unordered_map<std::uint64_t, FileRecord> files;
  };

  void walk_extents(EntryRange events, const ExtentTest& test, const PageTree::Visitor& visitor) const;
  [[nodiscard]] Extent decode_extent(const TreeEntry& item, const TreePlace& place) const;
  [[nodiscard]] const Extent& kept_extent(const TreeEntry& item, const TreePlace& place) const;
  [[nodiscard]] FileRecord decode_file(const TreeEntry& item) const;
  /// Returns the file with the greatest number up to `number`.
  [[nodiscard]] std::optional<PageTree::Item> last_file_up_to(std::uint64_t number) const;
  void require(bool holds, std::string_view what) const;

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
  FileCursor(const Snapshot& snapshot, const Extent& extent) : snapshot_(&snapshot), extent_(&extent) {}
  /// For rows that all lie in one file, and start at its `first_entry`.
  FileCursor(const FileRecord& file, std::uint64_t first_entry)
      : begin_row_(-static_cast<std::int64_t>(first_entry)), file_(&file) {}

  /// `row` counts from the start of the segment. It must be called before the other functions.
  void seek(std::uint32_t row);

  [[nodiscard]] std::uint64_t number() const { return number_; }
  [[nodiscard]] const FileRecord& file() const { return *file_; }
  /// The row that entry 0 would have, and the one after the file's last entry. They may lie outside the segment.
  [[nodiscard]] std::int64_t begin_row() const { return begin_row_; }
  [[nodiscard]] std::int64_t end_row() const { return begin_row_ + static_cast<std::int64_t>(file_->entries()); }

 private:
  const Snapshot* snapshot_ = nullptr;
  const Extent* extent_ = nullptr;
  std::uint64_t number_ = 0;
  std::int64_t begin_row_ = 0;
  const FileRecord* file_ = nullptr;
};

}  // namespace skimdex::tag_index
