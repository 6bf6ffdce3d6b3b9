#pragma once

#include "base/file.h"
#include "rootio/source_file.h"
#include "tag_index/records.h"

namespace skimdex::rootio {

/// For each event, one more than its entry in a joined tree, or 0 if the tree lacks it.
using JoinMatches = Buffer<std::uint64_t>;

/// Reads the entries of a joined tree in any order. Where they are scattered, reading them from the files would inflate
/// the same baskets again and again. So such a column is then copied once into a temporary file, and taken from there.
class JoinedTree {
 public:
  JoinedTree(const tag_index::Join& join, const std::string& dataset, Heartbeat heartbeat);

  /// Returns Join::event_columns().
  [[nodiscard]] const std::vector<ColumnInfo>& columns() const { return columns_; }
  [[nodiscard]] double bytes_per_entry(std::size_t column);
  [[nodiscard]] std::uint64_t bytes_read() const { return earlier_bytes_ + (tree_ ? tree_->bytes_read() : 0); }
  /// An event that the tree lacks gets zeros, and empty arrays and texts.
  std::vector<ColumnData> read(std::span<const ColumnRequest> requests, const JoinMatches& matches);

 private:
  /// Consecutive entries of one file, of which a column fits in memory.
  struct Piece {
    std::size_t file = 0;
    EntryRange entries;
  };
  /// What has been read of one column of a piece.
  struct Use {
    std::uint64_t entries_spanned = 0;
    /// Where its copy lies in the temporary file.
    std::optional<EntryRange> copy;
  };
  /// A row of the result, and the entry of its piece that it gets.
  struct Wanted {
    std::uint32_t row;
    std::uint32_t entry;
  };
  class Gatherer;

  ColumnSource& open(std::size_t file);
  /// Returns the rows of `entries`, in the form of Gatherer::take().
  Buffer<char> read_packed(const Piece& piece, const ColumnRequest& request, const EntryRanges& entries);
  void gather(std::size_t piece, std::span<const Wanted> wanted, const ColumnRequest& request, Gatherer& gatherer);
  EntryRange copy_column(const Piece& piece, const ColumnRequest& request);

  tag_index::Join join_;
  std::vector<SourceRef> sources_;
  Heartbeat heartbeat_;
  std::vector<ColumnInfo> columns_;
  std::vector<Piece> pieces_;
  /// The first entry of each piece, counted through all files, and then the number of all.
  std::vector<std::uint64_t> starts_{0};
  /// The key is the piece, the column, and whether only its lengths are read.
  std::map<std::tuple<std::size_t, std::size_t, bool>, Use> uses_;
  Descriptor copies_;
  std::uint64_t copied_bytes_ = 0;
  /// The last file that was read stays open.
  std::size_t open_file_ = 0;
  std::unique_ptr<SourceFile> file_;
  std::unique_ptr<ColumnSource> tree_;
  std::uint64_t earlier_bytes_ = 0;
};

/// The joined trees that a worker has used. It keeps them between tasks, for their temporary copies.
class JoinedTrees {
 public:
  explicit JoinedTrees(Heartbeat heartbeat) : heartbeat_(std::move(heartbeat)) {}

  /// Returns a tree for each join, and forgets those of other datasets.
  std::vector<std::shared_ptr<JoinedTree>> of(const std::vector<tag_index::Join>& joins, const std::string& dataset);
  void clear() { trees_.clear(); }

 private:
  Heartbeat heartbeat_;
  std::map<std::string, std::shared_ptr<JoinedTree>> trees_;
};

}  // namespace skimdex::rootio
