#include <numeric>

#include "query/id_search.h"
#include "query/row_maker.h"
#include "query/selection.h"
#include "support/test_data.h"

namespace skimdex::test {
namespace {

using LargeDataset = WithStore;

TEST_F(LargeDataset, PositionsPassTwoToThe32) {
  constexpr std::uint64_t kRows = tag_index::kMaxSegmentRows / 4;
  constexpr std::uint64_t kCopies = 4100;
  std::vector<std::int32_t> events(kRows);
  std::iota(events.begin(), events.end(), 0);
  Table table;
  table.scalar("event", Type::kInt32, events);
  add_tables(store, {&table, 1}, {.tags = {"*"}, .ids = {"event"}});
  // One file that repeats the segment, and then a file that holds it once.
  const auto repeat = [&](tag_index::Inventory& inventory) {
    tag_index::FileRecord file = inventory.file(0);
    inventory.add_file(file);
    file.spans.resize(kCopies, tag_index::Span(file.spans[0]));
    file.tree->entries = kCopies * kRows;
    inventory.set_file(0, file);
  };
  const tag_index::Snapshot snapshot(store, tag_index::commit(store, "index", repeat));
  tasks::WorkerPool workers({});
  EXPECT_EQ(query::Selection(snapshot, "event >= 1", workers).count(), (kCopies + 1) * (kRows - 1));

  constexpr std::uint64_t kLast = (kCopies - 1) * kRows + 77;
  static_assert(kLast > UINT32_MAX);
  const std::vector<Position> found =
      matches(snapshot, fmt::format("event == 77 && (entry == {} || entry < 100)", kLast));
  EXPECT_EQ(found, (std::vector<Position>{{0, 77}, {0, kLast}, {1, 77}}));

  std::vector<std::int64_t> entries;
  const auto collect = [&](Rows::Data& data) { entries.push_back(std::get<std::int64_t>(Rows(data).at(0, 1))); };
  const std::vector<query::RowColumn> columns = query::row_columns(snapshot, {});
  query::RowMaker rows(snapshot, columns, workers, collect);
  query::IdSearch(snapshot, {"77"}, {}).for_each([&](const query::Matches& some) { rows.add(some); });
  ASSERT_EQ(rows.finish(), kCopies + 1);
  EXPECT_EQ(entries[kCopies - 1], kLast);
}

TEST_F(LargeDataset, EveryIdIsFoundInItsPlaceAndNoOther) {
  std::vector<Table> tables(300);
  std::vector<std::string> ids;
  for (std::uint64_t file = 0; file < tables.size(); ++file) {
    std::vector<std::uint64_t> events;
    for (std::uint64_t entry = 0; entry < 100; ++entry) {
      ids.push_back(fmt::format("{}:{}", -static_cast<int>(file % 3),
                                events.emplace_back((100 * file + entry) * 0x9E3779B97F4A7C15)));
    }
    tables[file]
        .scalar("run", Type::kInt32, std::vector<std::int32_t>(100, -static_cast<int>(file % 3)))
        .scalar("event", Type::kUInt64, events);
  }
  const tag_index::Snapshot snapshot(store, add_tables(store, tables, {.ids = {"run", "event"}}, {20'000, 1e9}));
  std::vector<std::string> wanted;
  std::vector<std::string> absent;
  std::vector<Position> expected;
  for (std::size_t i = 0; i < ids.size(); i += 3) {
    wanted.push_back(ids[i]);
    wanted.push_back(absent.emplace_back(fmt::format("-1:{}", i + 1)));
    expected.emplace_back(i / 100, i % 100);
  }
  const query::IdSearch search(snapshot, wanted, {});
  std::vector<Position> found;
  search.for_each([&](const query::Matches& some) {
    for (const std::uint32_t row : some.rows) found.emplace_back(some.file_number, row + some.entry_offset);
  });
  EXPECT_TRUE(found == expected);
  EXPECT_TRUE(search.not_found() == absent);
}

}  // namespace
}  // namespace skimdex::test
