// Tables in memory, and datasets made of them without ROOT.
#pragma once

#include <gtest/gtest.h>

#include "base/file.h"
#include "skimdex/run_options.h"
#include "tag_index/indexer.h"
#include "tag_index/inventory.h"

namespace skimdex::test {

class Table final : public ColumnSource {
 public:
  Table& add(ColumnInfo info, ColumnData data);

  template <typename T>
  Table& scalar(const std::string& name, Type type, const std::vector<T>& values) {
    ColumnData column{.type = type};
    std::ranges::copy(values, column.extend<T>(values.size()));
    return add({.name = name, .type = type}, std::move(column));
  }

  template <typename T>
  Table& array(const std::string& name, Type type, const std::vector<std::vector<T>>& rows) {
    ColumnData column{.type = type, .is_array = true};
    for (const std::vector<T>& row : rows) {
      column.lengths.push_back(row.size());
      std::ranges::copy(row, column.extend<T>(row.size()));
    }
    return add({.name = name, .type = type, .is_array = true}, std::move(column));
  }

  Table& text(const std::string& name, std::vector<std::string> texts) {
    return add({.name = name, .type = Type::kText}, {.type = Type::kText, .texts = std::move(texts)});
  }

  [[nodiscard]] std::uint64_t entries() const override { return data_.empty() ? 0 : data_[0].rows(); }
  [[nodiscard]] const std::vector<ColumnInfo>& columns() const override { return columns_; }
  [[nodiscard]] double bytes_per_entry(std::size_t /*column*/) const override { return 8; }
  std::vector<ColumnData> read(std::span<const ColumnRequest> requests, const EntryRanges& entries) override;

 private:
  std::vector<ColumnInfo> columns_;
  std::vector<ColumnData> data_;
};

/// A file's number, and an entry in it.
using Position = std::pair<std::uint64_t, std::uint64_t>;

/// Adds the tables to the dataset in `store`, as files called `file0`, `file1` and so on. Returns the version.
std::uint64_t add_tables(const std::shared_ptr<storage::Store>& store, std::span<Table> tables,
                         const tag_index::Settings& settings,
                         tag_index::Indexer::Limits limits = tag_index::Indexer::kDefaultLimits);

/// For a cut on tags alone. It also checks that counting agrees.
std::vector<Position> matches(const tag_index::Snapshot& snapshot, const std::string& cut, const RunOptions& run = {});

/// A store in a folder that goes with the test.
class WithStore : public testing::Test {
 protected:
  ScratchFolder folder{std::filesystem::temp_directory_path()};
  std::shared_ptr<storage::Store> store = storage::open_store(folder.path());
};

/// The message of the Error that `action` throws.
template <typename Action>
std::string error_of(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

#define EXPECT_SAYS(text, part) EXPECT_PRED_FORMAT2(testing::IsSubstring, part, text)

}  // namespace skimdex::test
