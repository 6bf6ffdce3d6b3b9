#include "rootio/folder_columns.h"

#include <numeric>

#include "base/tree_paths.h"
#include "rootio/columns.h"
#include "rootio/tree_info.h"

namespace skimdex::rootio {
namespace {

/// Reads the trees of many folders as one. Only one of them is open at a time.
class FolderColumns final : public ColumnSource {
 public:
  FolderColumns(SourceFile& file, const TreeInfo& tree)
      : file_(file),
        trees_(stored_trees(tree)),
        model_path_(model_tree(tree).path),
        open_path_(model_path_),
        open_(open_columns(file, model_path_)),
        columns_(open_->columns()),
        stored_columns_(columns_.size()) {
    for (std::size_t column = 0; column < stored_columns_; ++column) {
      entry_bytes_.push_back(open_->bytes_per_entry(column));
      if (const std::string& name = columns_[column].name; name == kFolderColumn || name == kFolderEntryColumn)
        fail(ErrorCode::kUnsupported, "{} has a branch {}, so it cannot be read with other folders", model_path_, name);
    }
    columns_.push_back({.name = kFolderColumn, .type = Type::kText});
    columns_.push_back({.name = kFolderEntryColumn, .type = Type::kInt64});
    entry_bytes_.push_back(static_cast<double>(sizeof(std::string) + model_path_.size()));
    entry_bytes_.push_back(sizeof(std::int64_t));
  }

  [[nodiscard]] std::uint64_t entries() const override { return trees_.back().span.end; }
  [[nodiscard]] const std::vector<ColumnInfo>& columns() const override { return columns_; }
  [[nodiscard]] double bytes_per_entry(std::size_t column) const override { return entry_bytes_[column]; }
  [[nodiscard]] std::uint64_t bytes_read() const override { return earlier_bytes_ + open_->bytes_read(); }

  std::vector<ColumnData> read(std::span<const ColumnRequest> requests, const EntryRanges& entries) override {
    if (!entries.empty() && entries.back().end > this->entries())
      fail(ErrorCode::kBadRequest, "it has no entry {}", entries.back().end - 1);
    std::vector<ColumnData> results;
    for (const ColumnRequest& request : requests)
      results.push_back({columns_.at(request.column).type, columns_[request.column].is_array});
    for (const StoredTree& stored : trees_) {
      if (const EntryRanges own = entries_within(entries, stored.span); !own.empty())
        read_folder(stored.tree.path, requests, own, results);
    }
    return results;
  }

 private:
  ColumnSource& open(const std::string& path) {
    if (path == open_path_) return *open_;
    std::unique_ptr<ColumnSource> next = open_columns(file_, path);
    if (!std::ranges::equal(next->columns(), std::span(columns_).first(stored_columns_)))
      fail(ErrorCode::kUnsupported, "{} and {} have different columns, so they are not one tree", model_path_, path);
    earlier_bytes_ += std::exchange(open_, std::move(next))->bytes_read();
    open_path_ = path;
    return *open_;
  }

  void read_folder(const std::string& path, std::span<const ColumnRequest> requests, const EntryRanges& entries,
                   std::vector<ColumnData>& results) {
    std::vector<ColumnRequest> stored;
    std::vector<ColumnData*> places;
    for (std::size_t i = 0; i < requests.size(); ++i) {
      if (requests[i].column < stored_columns_) {
        stored.push_back(requests[i]);
        places.push_back(&results[i]);
      } else if (results[i].type == Type::kText) {
        results[i].texts.insert(results[i].texts.end(), count_entries(entries), folder_name(path));
      } else {
        for (const auto& [begin, end] : entries) {
          auto* numbers = results[i].extend<std::int64_t>(end - begin);
          std::iota(numbers, numbers + (end - begin), static_cast<std::int64_t>(begin));
        }
      }
    }
    if (stored.empty()) return;
    for (std::size_t i = 0; ColumnData& column : open(path).read(stored, entries))
      places[i++]->append(std::move(column));
  }

  SourceFile& file_;
  std::vector<StoredTree> trees_;
  std::string model_path_;
  std::string open_path_;
  std::unique_ptr<ColumnSource> open_;
  std::vector<ColumnInfo> columns_;
  /// The number of columns that come from branches.
  std::size_t stored_columns_;
  std::vector<double> entry_bytes_;
  std::uint64_t earlier_bytes_ = 0;
};

}  // namespace

std::unique_ptr<ColumnSource> open_folder_columns(SourceFile& file, const std::string& glob) {
  return std::make_unique<FolderColumns>(file, describe_tree(file, glob));
}

}  // namespace skimdex::rootio
