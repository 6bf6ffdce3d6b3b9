#pragma once

#include <functional>

#include "tag_index/snapshot.h"

namespace skimdex {

/// Chosen events of one file and one block.
struct Matches {
  const Extent* extent = nullptr;
  std::uint64_t file_number = 0;
  const FileRecord* file = nullptr;
  std::uint32_t block = 0;
  /// Ascending and not empty, from the block's start.
  std::span<const std::uint32_t> rows;
  /// Turns a row into its entry.
  std::int64_t entry_offset = 0;

  /// `ranges` holds only earlier entries.
  void add_entries(EntryRanges& ranges) const;
};

using MatchVisitor = std::function<void(const Matches&)>;

/// Divides the rows of blocks among their files. Rows come in dataset order.
class FileSplitter {
 public:
  explicit FileSplitter(const Snapshot& snapshot) : snapshot_(snapshot) {}

  void split(const Extent& extent, std::uint32_t block, std::span<const std::uint32_t> rows,
             const MatchVisitor& visitor);

 private:
  const Snapshot& snapshot_;
  const Extent* extent_ = nullptr;
  std::optional<FileCursor> cursor_;
};

/// Matches of one file and one extent, gathered until there are enough for a task.
class MatchGroup {
 public:
  [[nodiscard]] std::uint64_t size() const { return size_; }
  [[nodiscard]] const Extent& extent() const { return *first_.extent; }
  [[nodiscard]] const FileRecord& file() const { return *first_.file; }
  /// Whether `matches` may be added.
  [[nodiscard]] bool takes(const Matches& matches) const {
    return size_ == 0 || (matches.extent == first_.extent && matches.file == first_.file);
  }
  /// Adds their entries to `entries`, which the caller keeps.
  void add(const Matches& matches, EntryRanges& entries);
  /// Turns entries of this group back into matches.
  void visit(const EntryRanges& entries, const MatchVisitor& visitor) const;

 private:
  Matches first_;
  std::uint64_t size_ = 0;
};

}  // namespace skimdex
