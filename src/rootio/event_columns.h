#pragma once

#include "rootio/source_file.h"
#include "tag_index/records.h"

namespace skimdex::rootio {

/// Presents a file's event tree, its friends and joins (prefixed with their names) and the plug-ins' tags as one column
/// list.
class EventColumns final : public ColumnSource {
 public:
  /// `file` must outlive this object. Throws if a friend has changed.
  EventColumns(SourceFile& file, const std::string& tree, const std::vector<tag_index::Friend>& friends);

  /// Adds the columns that follow from the file's metadata, such as triggers by name. It may have to read megabytes.
  void add_from_metadata();
  /// Returns a notice for each plug-in that gives no tags here. `trusted` has the SHA-256 of those that may run.
  std::vector<std::string> add_plugins(const std::vector<tag_index::Plugin>& plugins,
                                       std::span<const std::string> trusted);
  /// Adds columns that have their full names already.
  void add_joined(std::unique_ptr<ColumnSource> columns) { add({.columns = std::move(columns)}); }
  /// Throws if a friend has a copy of an id column whose values differ from the event tree's.
  void require_same_ids(const std::vector<std::string>& ids);

  [[nodiscard]] std::uint64_t entries() const override { return groups_[0].columns->entries(); }
  [[nodiscard]] const std::vector<ColumnInfo>& columns() const override {
    return groups_.size() == 1 ? groups_[0].columns->columns() : columns_;
  }
  [[nodiscard]] double bytes_per_entry(std::size_t column) const override;
  [[nodiscard]] std::uint64_t bytes_read() const override;
  std::vector<ColumnData> read(std::span<const ColumnRequest> requests, const EntryRanges& entries) override;

 private:
  struct ColumnGroup {
    /// `name` and `file` are set only for a friend.
    std::string name;
    std::unique_ptr<SourceFile> file;
    std::unique_ptr<ColumnSource> columns;
    std::size_t first_column = 0;
  };

  void add(ColumnGroup group);
  [[nodiscard]] const ColumnGroup& group_of(std::size_t column) const;

  SourceFile& file_;
  std::vector<ColumnGroup> groups_;
  std::vector<ColumnInfo> columns_;
};

/// Runs `work`, and adds the friend's name and file to any Error that it throws.
void with_friend_context(const tag_index::Friend& other, const std::function<void()>& work);

/// Completes `other` from its file, given its name and tree path. Throws unless its tree has `entries` entries.
void describe_friend(tag_index::Friend& other, SourceFile& file, std::uint64_t entries);

}  // namespace skimdex::rootio
