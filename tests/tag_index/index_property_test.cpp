#include <hwy/targets.h>

#include "expr/binder.h"
#include "support/random_cuts.h"
#include "tag_index/scanner.h"
#include "tag_index/source_batch.h"

namespace skimdex::test {
namespace {

#ifdef __SANITIZE_ADDRESS__
constexpr int kCuts = 25;
#else
constexpr int kCuts = 120;
#endif

/// As a dataset does it: the tags first, and then the files for the events that are left.
std::vector<Position> matches_with_files(const tag_index::Snapshot& snapshot, const std::string& text,
                                         std::span<Table> tables) {
  const expr::Expr cut = expr::compile_cut(text, snapshot.catalog());
  std::vector<Position> found;
  for (const tag_index::Extent* kept : snapshot.extents()) {
    const tag_index::Extent& extent = *kept;
    const tag_index::ScanPlan plan = tag_index::plan_cut(cut, snapshot, extent.schema);
    const tag_index::RowRange stretch{&extent, extent.first_row, extent.first_row + extent.rows};
    tag_index::Scanner scanner(snapshot, plan, stretch);
    tag_index::FileCursor cursor(snapshot, extent);
    std::map<std::uint64_t, EntryRanges> left;
    for (std::uint32_t block = stretch.first_block(); block < stretch.end_block(); ++block) {
      expr::Positions rows(tag_index::kBlockRows + 8);
      rows.resize(tag_index::positions_of(scanner.scan(block), rows.data()));
      for (const std::uint32_t row : rows) {
        cursor.seek(block * tag_index::kBlockRows + row);
        const std::uint64_t entry = block * tag_index::kBlockRows + row - cursor.begin_row();
        add_range(left[cursor.number()], {entry, entry + 1});
      }
    }
    for (auto& [file, entries] : left) {
      for (const std::optional<expr::Expr>& part : {plan.on_files, plan.last_on_files}) {
        if (!part) continue;
        tag_index::for_each_batch(tables[file], "", *part, std::exchange(entries, {}),
                                  [&](const tag_index::SourceBatch& batch) {
                                    const expr::Flags passed = batch.evaluator().passing(*part);
                                    for (std::size_t i = 0; i < passed.size(); ++i) {
                                      const auto entry = static_cast<std::uint64_t>(batch.entries[i]);
                                      if (passed[i] != 0) add_range(entries, {entry, entry + 1});
                                    }
                                  });
      }
      for (const auto [begin, end] : entries) {
        for (std::uint64_t entry = begin; entry < end; ++entry) found.emplace_back(file, entry);
      }
    }
  }
  return found;
}

class IndexProperty : public WithStore, public testing::WithParamInterface<int> {
 protected:
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }
};

TEST_P(IndexProperty, EqualsARowByRowEvaluatorOnEachVectorTarget) {
  // --gtest_random_seed explores further.
  std::mt19937_64 random(GetParam() + 2 * GTEST_FLAG_GET(random_seed));
  std::vector<std::vector<Event>> events;
  std::vector<Table> tables;
  for (const std::size_t size : {37'000, 0, 3, 700, 17'000}) {
    RandomFile file = random_file(random, size, static_cast<int>(tables.size()) - 1, size == 700);
    events.push_back(std::move(file.events));
    tables.push_back(std::move(file.table));
  }
  const tag_index::Indexer::Limits limits{GetParam() == 0 ? tag_index::kMaxSegmentRows : 35'000, 1e9};
  const tag_index::Snapshot whole(store, add_tables(store, tables, {.tags = {"*"}, .ids = {"run", "event"}}, limits));
  const std::shared_ptr<storage::Store> other_store = storage::open_store(folder.path() / "partial");
  const tag_index::Snapshot partial(
      other_store, add_tables(other_store, tables, {.tags = {"@default", "eta", "!m*", "!s[io]*"}}, limits));

  int selective_cuts = 0;
  for (int i = 0; i < kCuts; ++i) {
    const Formula cut = random_cut(random, events[0]);
    std::vector<Position> expected;
    for (std::size_t file = 0; file < events.size(); ++file) {
      for (std::size_t entry = 0; entry < events[file].size(); ++entry) {
        if (cut.value(events[file][entry], 0).value_or(0) != 0) expected.emplace_back(file, entry);
      }
    }
    selective_cuts += !expected.empty() && expected.size() < whole.events() ? 1 : 0;
    ASSERT_TRUE(matches_with_files(partial, cut.text, tables) == expected) << "with files: " << cut.text;
    hwy::SetSupportedTargetsForTest(0);
    for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
      hwy::SetSupportedTargetsForTest(target);
      ASSERT_EQ(tag_index::vector_target(), hwy::TargetName(target));
      ASSERT_TRUE(matches(whole, cut.text) == expected) << tag_index::vector_target() << ": " << cut.text;
    }
  }
  EXPECT_GT(selective_cuts, kCuts / 2);
}

INSTANTIATE_TEST_SUITE_P(Seeds, IndexProperty, testing::Values(0, 1));

}  // namespace
}  // namespace skimdex::test
