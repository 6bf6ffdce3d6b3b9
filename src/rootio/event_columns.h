#pragma once

#include "rootio/source_file.h"
#include "tag_index/records.h"

namespace skimdex {

/// All columns of a file's events: its tree's, then each friend's under the friend's name, then the plug-ins' tags.
class EventColumns final : public ColumnSource {
 public:
  /// `file` must outlive this object. Throws if a friend has changed.
  EventColumns(SourceFile& file, const std::string& tree, const std::vector<Friend>& friends);

  /// Returns why some give no tags for this file. `trusted` is as in Assignment.
  std::vector<std::string> add_plugins(const std::vector<Plugin>& plugins, std::span<const std::string> trusted);
  /// Throws if a friend has a copy of one of the id columns, with other values.
  void require_same_ids(const std::vector<std::string>& ids);

  [[nodiscard]] std::uint64_t entries() const override { return parts_[0].columns->entries(); }
  [[nodiscard]] const std::vector<ColumnInfo>& columns() const override {
    return parts_.size() == 1 ? parts_[0].columns->columns() : columns_;
  }
  [[nodiscard]] double bytes_per_entry(std::size_t column) const override;
  [[nodiscard]] std::uint64_t bytes_read() const override;
  std::vector<ColumnData> read(std::span<const ColumnRequest> requests, const EntryRanges& entries) override;

 private:
  struct Part {
    /// Of a friend.
    std::string name;
    std::unique_ptr<SourceFile> file;
    std::unique_ptr<ColumnSource> columns;
    std::size_t first_column = 0;
  };

  void add(Part part);
  [[nodiscard]] const Part& part_of(std::size_t column) const;

  SourceFile& file_;
  std::vector<Part> parts_;
  std::vector<ColumnInfo> columns_;
};

/// Runs `work`, and says which friend its error is about.
void naming_friend(const Friend& other, const std::function<void()>& work);

/// Fills in a friend of which the name and the tree's path are known, from its file. Throws unless it has `entries`.
void describe_friend(Friend& other, SourceFile& file, std::uint64_t entries);

}  // namespace skimdex
