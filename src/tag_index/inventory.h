#pragma once

#include <map>

#include "tag_index/snapshot.h"

namespace skimdex::tag_index {

/// A version that is being changed. It holds only the records that were set, and reads the others from its base when
/// asked. So a change costs what it touches, and not what the dataset holds.
class Inventory {
 public:
  using FileVisitor = std::function<void(std::uint64_t number, const FileRecord&)>;

  /// `base` must outlive the inventory. It is null for a dataset that has no version yet.
  explicit Inventory(const Snapshot* base = nullptr);

  [[nodiscard]] const Snapshot* base() const { return base_; }
  [[nodiscard]] std::uint64_t file_numbers() const { return file_numbers_; }
  [[nodiscard]] const std::map<std::uint64_t, FileRecord>& changed_files() const { return changed_; }

  /// The record of a file that has been removed has no address.
  [[nodiscard]] FileRecord file(std::uint64_t number) const;
  /// Visits the files that have not been removed, in the order of their numbers. `visitor` may set the file it is
  /// given.
  void for_each_file(const FileVisitor& visitor) const;
  [[nodiscard]] std::optional<std::uint64_t> find(const std::string& address) const;
  /// Returns the ascending numbers of the files with this SourceRef::identity.
  [[nodiscard]] std::vector<std::uint64_t> find_identity(const std::string& identity) const;

  /// A record with no address removes the file. The segments of `file` must be its old ones, or be in `new_segments`.
  void set_file(std::uint64_t number, FileRecord file);
  /// Returns the new file's number.
  std::uint64_t add_file(FileRecord file);

  Settings settings;
  /// The schemas, keyed by digest. Those that no file uses are not stored.
  std::map<std::string, Schema> schemas;
  /// The segments that the base lacks, keyed by name. Those that no file uses are not stored.
  std::map<std::string, SegmentInfo> new_segments;
  /// The failed inputs, keyed by address. Failure::address may be left empty here.
  std::map<std::string, Failure> failures;

 private:
  [[nodiscard]] std::vector<std::uint64_t> numbers_with(std::uint64_t hash, std::string SourceRef::* field,
                                                        const std::string& wanted) const;

  const Snapshot* base_;
  std::uint64_t file_numbers_ = 0;
  std::map<std::uint64_t, FileRecord> changed_;
  /// The hashes of the addresses and identities that each file has been given.
  std::set<TreeKey> hashes_;
};

/// Pruning spares younger objects, which a writer may be about to commit. commit() refuses new ones of half this age.
inline constexpr std::chrono::hours kMinAgePruned{24};

/// Returns null if the store holds no dataset yet.
std::unique_ptr<const Snapshot> latest_snapshot(const std::shared_ptr<storage::Store>& store);

/// Applies `change` to the latest version and publishes the result as the next, unless nothing changed. If another
/// writer comes first, `change` is applied again, to that writer's version. Returns the version that holds the change.
std::uint64_t commit(const std::shared_ptr<storage::Store>& store, const std::string& command,
                     const std::function<void(Inventory&)>& change);

}  // namespace skimdex::tag_index
