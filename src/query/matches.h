#pragma once

#include <functional>

#include "tag_index/snapshot.h"

namespace skimdex::query {

/// The selected events of one file within one block.
struct Matches {
  const tag_index::Extent* extent = nullptr;
  std::uint64_t file_number = 0;
  const tag_index::FileRecord* file = nullptr;
  std::uint32_t block = 0;
  /// The rows count from the block's start. They ascend, and there is at least one.
  std::span<const std::uint32_t> rows;
  /// Adding this to a row gives its entry in the file.
  std::int64_t entry_offset = 0;

  /// Appends the entries of these rows to `ranges`, which must hold only earlier entries.
  void add_entries(EntryRanges& ranges) const;
};

using MatchVisitor = std::function<void(const Matches&)>;

/// Divides the rows of blocks among their files. Rows come in dataset order.
class FileSplitter {
 public:
  explicit FileSplitter(const tag_index::Snapshot& snapshot) : snapshot_(snapshot) {}

  void split(const tag_index::Extent& extent, std::uint32_t block, std::span<const std::uint32_t> rows,
             const MatchVisitor& visitor);

 private:
  const tag_index::Snapshot& snapshot_;
  const tag_index::Extent* extent_ = nullptr;
  std::optional<tag_index::FileCursor> cursor_;
};

/// Turns `entries` of one file and one extent back into matches. `first` has the block and entry offset of the first.
void visit_entries(const Matches& first, const EntryRanges& entries, const MatchVisitor& visitor);

/// Collects matches of one file and one extent until there are enough for a task.
class MatchGroup {
 public:
  [[nodiscard]] std::uint64_t size() const { return size_; }
  /// Returns the first matches that were added, without their rows.
  [[nodiscard]] const Matches& first() const { return first_; }

  /// Whether `matches` may be added.
  [[nodiscard]] bool takes(const Matches& matches) const {
    return size_ == 0 || (matches.extent == first_.extent && matches.file == first_.file);
  }
  /// Appends the entries of `matches` to `entries`, which the caller keeps.
  void add(const Matches& matches, EntryRanges& entries);

 private:
  Matches first_;
  std::uint64_t size_ = 0;
};

}  // namespace skimdex::query
