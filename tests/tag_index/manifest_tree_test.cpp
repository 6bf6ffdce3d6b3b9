#include <numeric>
#include <random>

#include "base/checksum.h"
#include "query/id_search.h"
#include "storage/memory_store.h"
#include "support/test_data.h"
#include "tag_index/compaction.h"
#include "tag_index/prune.h"

namespace skimdex::test {
namespace {

using tag_index::FileRecord, tag_index::Inventory, tag_index::Snapshot;

/// A store in memory that counts what is read of each folder.
class CountingStore final : public storage::Store {
 public:
  [[nodiscard]] const std::string& address() const override { return inner_.address(); }
  [[nodiscard]] bool is_local() const override { return true; }
  [[nodiscard]] std::unique_ptr<storage::Blob> open(const std::string& name) const override {
    return std::make_unique<CountingBlob>(inner_.open(name), name.starts_with("segments/") ? segments : manifest);
  }
  [[nodiscard]] std::vector<std::string> list(const std::string& folder) const override { return inner_.list(folder); }
  /// Tests that need no tags commit segments that do not exist.
  [[nodiscard]] std::optional<storage::StoredObject> describe(const std::string& name) const override {
    return name.starts_with("segments/") ? storage::StoredObject() : inner_.describe(name);
  }
  [[nodiscard]] std::vector<storage::StoredObject> describe_all(const std::string& folder) const override {
    std::vector<storage::StoredObject> all = inner_.describe_all(folder);
    for (storage::StoredObject& object : all) object.age = 2 * tag_index::kMinAgePruned;
    return all;
  }
  std::unique_ptr<storage::Upload> create(const std::string& name) override { return inner_.create(name); }
  void remove(const std::string& name) override { inner_.remove(name); }

  [[nodiscard]] std::uint64_t manifest_size() const {
    std::uint64_t bytes = 0;
    for (const char* folder : {"versions", "pages"}) {
      for (const storage::StoredObject& object : describe_all(folder)) bytes += object.size_bytes;
    }
    return bytes;
  }

  struct Counts {
    std::atomic<std::uint64_t> opened = 0;
    std::atomic<std::uint64_t> bytes = 0;
  };
  mutable Counts segments;
  mutable Counts manifest;

 private:
  struct CountingBlob final : storage::Blob {
    CountingBlob(std::unique_ptr<storage::Blob> blob, Counts& own) : inner(std::move(blob)), counts(own) {
      ++counts.opened;
    }
    [[nodiscard]] std::uint64_t size() const override { return inner->size(); }
    [[nodiscard]] std::string_view read(std::uint64_t offset, std::uint64_t size) const override {
      counts.bytes += size;
      return inner->read(offset, size);
    }
    std::unique_ptr<storage::Blob> inner;
    Counts& counts;
  };

  storage::MemoryStore inner_{"memory"};
};

class ManifestTree : public testing::Test {
 protected:
  /// Returns files that fill one new segment, whose only run is `run`.
  static std::vector<FileRecord> new_files(Inventory& inventory, const std::vector<std::uint32_t>& sizes,
                                           std::uint64_t run) {
    inventory.settings.ids = {"run", "event"};
    inventory.schemas["schema"] = {{{"run", "", Type::kInt32}}, {tag_index::TagLevel::kValues}};
    const std::string name = unique_name();
    tag_index::SegmentInfo& segment = inventory.new_segments[name] = {name};
    segment.ids = {{"run", run, run}, {"event", 0, 1'000'000}};
    std::vector<FileRecord> files;
    for (const std::uint32_t rows : sizes) {
      FileRecord& file = files.emplace_back(FileRecord{.schema = "schema"});
      file.source = {"/data/" + unique_name(), {}, unique_name()};
      file.tree = TreeInfo{"Events", false, rows};
      if (rows > 0) file.spans = {{name, std::exchange(segment.rows, segment.rows + rows), rows}};
    }
    return files;
  }

  void add_run(std::uint64_t run) {
    tag_index::commit(store, "index",
                      [&](Inventory& inventory) { inventory.add_file(new_files(inventory, {9}, run)[0]); });
  }

  std::vector<Position> picked(const Snapshot& snapshot, const std::vector<std::string>& ids) {
    std::vector<Position> found;
    query::IdSearch(snapshot, ids, {}).for_each([&](const query::Matches& some) {
      for (const std::uint32_t row : some.rows) found.emplace_back(some.file_number, row + some.entry_offset);
    });
    return found;
  }

  std::shared_ptr<CountingStore> store = std::make_shared<CountingStore>();
};

/// Describes the extents of a list of files, without any tree.
std::vector<std::string> extents_of(const std::vector<FileRecord>& files) {
  std::vector<std::tuple<std::string, std::string, std::uint64_t, std::uint64_t, std::uint64_t>> all;
  for (std::uint64_t number = 0; number < files.size(); ++number) {
    const std::string sample = expr::label_value(files[number].labels(), "sample");
    for (const tag_index::Span& span : files[number].spans) {
      if (!all.empty()) {
        auto& [segment, own_sample, first_row, rows, first_file] = all.back();
        if (segment == span.segment && own_sample == sample && first_row + rows == span.first_row) {
          rows += span.rows;
          continue;
        }
      }
      all.emplace_back(span.segment, sample, span.first_row, span.rows, number);
    }
  }
  std::vector<std::string> texts;
  texts.reserve(all.size());
  for (const auto& [segment, sample, first_row, rows, first_file] : all)
    texts.push_back(fmt::format("{} {} {} {} {}", segment, sample, first_row, rows, first_file));
  return texts;
}

void expect_to_hold(const Snapshot& snapshot, const std::vector<FileRecord>& files) {
  std::vector<std::string> extents;
  snapshot.for_each_extent([&](const tag_index::Extent& extent) {
    extents.push_back(fmt::format("{} {} {} {} {}", extent.segment.name,
                                  expr::label_value(snapshot.manifest().schemas[extent.schema].labels, "sample"),
                                  extent.first_row, extent.rows, extent.first_file));
  });
  ASSERT_EQ(extents, extents_of(files));
  const Inventory inventory(&snapshot);
  std::vector<Labels> labels;
  std::uint64_t position = 0;
  for (std::uint64_t number = 0; number < files.size(); ++number) {
    const FileRecord& file = files[number];
    ASSERT_EQ(encode(snapshot.read_file(number)), encode(file));
    ASSERT_EQ(snapshot.events_of_file(number), (EntryRange{position, position + file.entries()}));
    position += file.entries();
    if (file.source.address.empty()) continue;
    ASSERT_EQ(inventory.find(file.source.address), number);
    ASSERT_EQ(inventory.find_identity(file.source.identity), std::vector{number});
    if (std::ranges::count(labels, file.labels()) == 0) labels.push_back(file.labels());
  }
  ASSERT_EQ(snapshot.events(), position);
  ASSERT_EQ(snapshot.root().lookup.summary.items, 2 * snapshot.manifest().files);
  ASSERT_TRUE(std::ranges::equal(snapshot.manifest().schemas, labels, {}, &tag_index::SchemaRow::labels));
}

TEST_F(ManifestTree, EachVersionHoldsWhatAPlainListWould) {
  std::mt19937_64 random(testing::UnitTest::GetInstance()->random_seed());
  std::vector<std::vector<FileRecord>> versions{{}};
  for (int step = 0; step < 40; ++step) {
    std::vector<FileRecord> files = versions.back();
    const std::uint64_t version = tag_index::commit(store, "index", [&](Inventory& inventory) {
      const auto set = [&](std::uint64_t number, const FileRecord& file) {
        files.resize(std::max<std::size_t>(files.size(), number + 1));
        inventory.set_file(number, files[number] = file);
      };
      for (std::uint64_t segments = step == 0 ? 300 : 1 + random() % 12; segments > 0; --segments) {
        std::vector<std::uint32_t> sizes(1 + random() % 6);
        for (std::uint32_t& size : sizes) size = random() % 4 * 9000;
        const bool renews = step > 0 && random() % 3 == 0;
        for (const FileRecord& file : new_files(inventory, sizes, step))
          set(renews ? random() % files.size() : files.size(), file);
      }
      for (std::uint64_t changes = random() % 4; changes > 0; --changes) {
        const std::uint64_t first = random() % files.size();
        const std::uint64_t kind = random() % 4;
        for (std::uint64_t number = first, end = first + (1 << random() % 8); number < std::min(end, files.size());
             ++number) {
          FileRecord file = kind == 0 ? FileRecord() : files[number];
          if (file.tree) file.given_labels = kind == 1 ? Labels() : Labels{{"sample", std::to_string(kind)}};
          set(number, file);
        }
      }
    });
    ASSERT_EQ(version, versions.size());
    versions.push_back(std::move(files));
    if (step % 8 == 0) expect_to_hold(Snapshot(store), versions.back());
  }
  expect_to_hold(Snapshot(store, 7), versions[7]);
  const std::uint64_t size = store->manifest_size();
  EXPECT_EQ(tag_index::prune_store(store, 2, {}).versions_expired, 38);
  EXPECT_LT(store->manifest_size(), size);
  for (const std::uint64_t version : {39, 40}) expect_to_hold(Snapshot(store, version), versions[version]);
}

TEST_F(ManifestTree, AChangeThatChangesNothingWritesNothing) {
  for (std::uint64_t run = 1; run <= 40; ++run) add_run(run);
  const std::uint64_t size = store->manifest_size();
  const auto set_again = [](Inventory& inventory) { inventory.set_file(17, inventory.file(17)); };
  EXPECT_EQ(tag_index::commit(store, "index", set_again), 40);
  EXPECT_EQ(store->manifest_size(), size);
}

TEST_F(ManifestTree, TenTimesTheCommitsTakeAtMostFifteenTimesTheSpace) {
  for (std::uint64_t run = 1; run <= 100; ++run) add_run(run);
  const std::uint64_t size = store->manifest_size();
  for (std::uint64_t run = 101; run <= 1000; ++run) add_run(run);
  EXPECT_LE(store->manifest_size(), 15 * size);
}

TEST_F(ManifestTree, FindingARunAndCommittingTouchFewPages) {
  tag_index::commit(store, "index", [](Inventory& inventory) {
    for (std::uint64_t run = 0; run < 5000; ++run) inventory.add_file(new_files(inventory, {9}, run)[0]);
  });
  const std::uint64_t size = store->manifest_size();
  const Snapshot snapshot(store);
  const auto extents =
      snapshot.extents(tag_index::kEverything, [](std::uint32_t, std::span<const tag_index::IdColumn> ids) {
        return ids[0].least <= 1234 && ids[0].greatest >= 1234;
      });
  ASSERT_EQ(extents.size(), 1);
  EXPECT_EQ(snapshot.file_at(extents[0]->position).first, 1234);
  add_run(5000);
  EXPECT_LT(store->manifest.bytes, size / 20);
  EXPECT_LT(store->manifest_size() - size, size / 20);
}

TEST_F(ManifestTree, APickByEventNumberOpensOnlyTheSegmentsThatMayHaveIt) {
  // As in a simulation, each file has blocks of consecutive numbers from all over the sample.
  std::vector<std::uint64_t> blocks(4000);
  std::iota(blocks.begin(), blocks.end(), 0);
  std::ranges::shuffle(blocks, std::mt19937_64(3));
  std::vector<Table> tables(40);
  for (std::size_t file = 0; file < tables.size(); ++file) {
    std::vector<std::uint64_t> events(1000);
    for (std::size_t entry = 0; entry < events.size(); ++entry)
      events[entry] = 1000 * blocks[100 * file + entry / 10] + entry % 10;
    tables[file].scalar("event", Type::kUInt64, events);
  }
  const Snapshot snapshot(store, add_tables(store, tables, {.ids = {"event"}}, {1000, 1e9}));
  EXPECT_EQ(picked(snapshot, {std::to_string(1000 * blocks[1723] + 4), "2000500"}), (std::vector<Position>{{17, 234}}));
  EXPECT_EQ(store->segments.opened, 1);
  std::vector<std::string> ids;
  for (const std::uint64_t block : blocks)
    ids.insert(ids.end(), {std::to_string(1000 * block), std::to_string(1000 * block + 9)});
  EXPECT_EQ(picked(snapshot, ids).size(), ids.size());
}

TEST_F(ManifestTree, AscendingIdsTakeNoRoomAndAreAllFound) {
  constexpr std::uint64_t kRows = 4 * tag_index::kBlockRows + 300;
  std::vector<std::int32_t> runs(kRows, -2);
  std::vector<std::int64_t> events(kRows);
  std::iota(events.begin(), events.end(), -5);
  // The second run starts in the middle of a block, and one id stands on both sides of a block's end.
  std::fill(runs.begin() + 40'000, runs.end(), 7);
  std::iota(events.begin() + 40'000, events.end(), 1);
  events[tag_index::kBlockRows] = events[tag_index::kBlockRows - 1];
  Table table;
  table.scalar("run", Type::kInt32, runs).scalar("event", Type::kInt64, events);
  const Snapshot snapshot(store, add_tables(store, {&table, 1}, {.ids = {"run", "event"}}));
  EXPECT_LT(snapshot.index_bytes(), 2 * kRows);

  std::vector<std::string> ids{"-2:-6", "-2:39995", "0:5", "7:0", "7:99999", "8:1"};
  std::vector<Position> expected;
  for (std::uint64_t row = 0; row < kRows; ++row) {
    const bool is_at_an_edge = (row + 2) % tag_index::kBlockRows < 4 || row + 1 == kRows || row / 2 == 20'000;
    if (!is_at_an_edge && row % 997 != 0) continue;
    ids.push_back(fmt::format("{}:{}", runs[row], events[row]));
    expected.emplace_back(0, row);
  }
  EXPECT_EQ(picked(snapshot, ids), expected);
  EXPECT_EQ(matches(snapshot, "event > 20000 && event <= 20003 && event % 2 == 1"),
            (std::vector<Position>{{0, 20'006}, {0, 20'008}, {0, 60'000}, {0, 60'002}}));
}

TEST_F(ManifestTree, MergingAfterEachCommitLeavesFewSegmentsAndRewritesLittle) {
  const tag_index::Settings settings{.tags = {"*"}};
  std::uint64_t files_rewritten = 0;
  for (int file = 0; file < 200; ++file) {
    Table table;
    table.scalar<std::int32_t>("n", Type::kInt32, {2 * file, 2 * file + 1});
    const Snapshot snapshot(store, add_tables(store, {&table, 1}, settings));
    for (const tag_index::Merge& merge : tag_index::plan_merges(snapshot, tag_index::files_due_for_merging(snapshot))) {
      const tag_index::MergeResult merged = tag_index::run_merge(*store, snapshot, merge, [] {});
      tag_index::commit(store, "compact", [&](Inventory& latest) { merged.apply(latest); });
      files_rewritten += merge.size();
    }
  }
  const Snapshot snapshot(store);
  EXPECT_LE(snapshot.count_segments(), 20);
  EXPECT_LE(files_rewritten, 4 * 200);
  EXPECT_EQ(matches(snapshot, "n % 100 == 51"), (std::vector<Position>{{25, 1}, {75, 1}, {125, 1}, {175, 1}}));
}

}  // namespace
}  // namespace skimdex::test
