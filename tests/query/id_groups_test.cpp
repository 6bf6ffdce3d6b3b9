#include "query/id_groups.h"

#include <random>
#include <set>

#include "query/selection.h"
#include "support/test_data.h"

namespace skimdex::test {
namespace {

/// The parameter is what ids are multiplied by: with a large one they need the wide records.
class SpilledIds : public WithStore, public testing::WithParamInterface<std::uint64_t> {};

TEST_P(SpilledIds, AreComparedAsInMemory) {
  std::mt19937_64 random(7);
  std::vector<Table> tables(3);
  std::set<std::pair<std::int64_t, std::uint64_t>> seen;
  std::vector<Position> expected;
  for (std::size_t file = 0; file < tables.size(); ++file) {
    std::vector<std::int64_t> runs;
    std::vector<std::uint64_t> events;
    for (std::size_t entry = 0; entry < 50'000; ++entry) {
      runs.push_back(static_cast<std::int64_t>((random() % 5 - 2) * GetParam()));
      events.push_back(random() % 200'000 * GetParam());
      if (!seen.emplace(runs.back(), events.back()).second) expected.emplace_back(file, entry);
    }
    tables[file].scalar("run", Type::kInt64, runs).scalar("event", Type::kUInt64, events);
  }
  const tag_index::Snapshot snapshot(store, add_tables(store, tables, {.ids = {"run", "event"}}, {60'000, 1e9}));
  tasks::WorkerPool workers({});
  query::EventSet later(snapshot);
  query::IdGroups groups({{&snapshot, {0, 1}}}, UINT64_MAX, 20'000);
  query::Selection(snapshot, {}, workers).for_each([&](const query::Matches& matches) { groups.add(0, matches); });
  groups.finish({}, [&](std::span<const query::IdOccurrence> occurrences) {
    for (const query::IdOccurrence& event : occurrences) {
      if (!event.is_first) later.add(event.slot, event.row);
    }
  });
  std::vector<Position> found;
  later.for_each([&](const query::Matches& some) {
    for (const std::uint32_t row : some.rows) found.emplace_back(some.file_number, row + some.entry_offset);
  });
  EXPECT_GT(expected.size(), 5000);
  EXPECT_TRUE(found == expected);
}

INSTANTIATE_TEST_SUITE_P(Widths, SpilledIds, testing::Values(1, 0x9E3779B97F4A7C15));

}  // namespace
}  // namespace skimdex::test
