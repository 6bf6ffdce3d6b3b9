#include <fstream>
#include <random>
#include <set>
#include <thread>

#include "base/ranges.h"
#include "cache/cache.h"
#include "cache/heat.h"
#include "support/test_data.h"

namespace skimdex::test {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kEventBytes = 1000;

/// The cell of an entry, which no compressor can shrink and no other source or entry shares.
std::string cell_of(const std::string& source, std::uint64_t entry) {
  std::mt19937_64 random(std::hash<std::string>()(source) + entry);
  std::string cell(kEventBytes - entry % 7, '\0');
  for (char& byte : cell) byte = static_cast<char>(random());
  return cell;
}

EntryRanges random_ranges(std::mt19937_64& random, std::uint64_t end) {
  EntryRanges ranges;
  const std::uint64_t one_in = 1 + random() % 6;
  for (std::uint64_t entry = 0; entry < end; ++entry) {
    if (random() % one_in == 0) add_range(ranges, {entry, entry + 1});
  }
  return ranges;
}

std::set<std::uint64_t> members(const EntryRanges& ranges) {
  std::set<std::uint64_t> all;
  for (const auto [begin, end] : ranges) {
    for (std::uint64_t entry = begin; entry < end; ++entry) all.insert(entry);
  }
  return all;
}

class EventCache : public WithStore {
 protected:
  /// One command: takes what it can from the cache, "fetches" the rest, checks every cell, and returns the hits.
  std::uint64_t skim(const std::string& source, const EntryRanges& entries, const cache::BranchSet& branches = {},
                     bool pin = false) {
    const ScratchFolder scratch(folder.path());
    ScratchFile file(scratch.path() / "cells");
    cache::Cache cache(run, ram);
    if (pin) cache.prioritize(true);
    std::vector<cache::Frame> frames;
    const EntryRanges missing = cache.find(source, entries, branches, [&](const std::string& chunk, EntryRanges held) {
      frames.push_back({file.add(chunk), std::move(held)});
    });
    if (!missing.empty()) {
      cache::RawColumn column;
      for (const std::uint64_t entry : members(missing)) {
        column.bytes.append(cell_of(source, entry));
        column.sizes.push_back(cell_of(source, entry).size());
        ++column.entry_count;
      }
      column.drop_equal_sizes();
      cache.offer(source,
                  frames.emplace_back(cache::Frame{file.add(cache::compress_chunk({missing, {column}})), missing}),
                  branches);
    }
    cache.flush();

    EntryRanges merged;
    cache::merge_frames(frames, [&](const cache::RawChunk& chunk) {
      std::size_t row = 0;
      Cursor cells(bytes_of(chunk.columns.at(0).bytes));
      for (const std::uint64_t entry : members(chunk.entries)) {
        EXPECT_TRUE(cells.take(chunk.columns[0].size_of_entry(row++)) == cell_of(source, entry))
            << source << " " << entry;
        add_range(merged, {entry, entry + 1});
      }
    });
    EXPECT_EQ(merged, entries);
    return count_entries(entries) - count_entries(missing);
  }

  [[nodiscard]] std::uint64_t bytes_on_disk() const {
    std::uint64_t bytes = 0;
    for (const auto& entry : fs::directory_iterator(inside())) bytes += entry.file_size();
    return bytes;
  }
  [[nodiscard]] fs::path inside() const { return folder.path() / "cache/v1"; }

  std::string notices;
  cache::RamCache ram;
  /// Room for about 800 events.
  RunOptions run{.on_notice = [this](std::string_view notice) { notices += notice; },
                 .cache = {.folder = folder.path() / "cache", .disk_bytes = 1'000'000, .ram_bytes = 0}};
};

TEST(EntrySets, AgreeWithSetsOfNumbers) {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    const EntryRanges a = random_ranges(random, random() % 40);
    const EntryRanges b = random_ranges(random, random() % 40);
    cache::HeatMap heat({}, 0);
    heat.add(a, 4);
    heat = cache::HeatMap(heat.bytes(), 1);
    heat.add(b, 1);
    for (std::uint64_t entry = 0; entry < 41; ++entry) {
      const bool in_a = members(a).contains(entry);
      const bool in_b = members(b).contains(entry);
      ASSERT_EQ(members(intersection(a, b)).contains(entry), in_a && in_b);
      ASSERT_EQ(members(difference(a, b)).contains(entry), in_a && !in_b);
      ASSERT_EQ(members(set_union(a, b)).contains(entry), in_a || in_b);
      ASSERT_EQ(heat.mean({{entry, entry + 1}}), 2 * in_a + in_b);
    }
    ASSERT_EQ(decode_ranges(encode_ranges(a)), a);
  }
}

TEST_F(EventCache, OverlappingRequestsFetchEachEventOnce) {
  std::mt19937_64 random(2);
  EntryRanges seen;
  for (int request = 0; request < 10; ++request) {
    const EntryRanges wanted = set_union(random_ranges(random, 50 * request), {{7, 8}});
    EXPECT_EQ(skim("a", wanted), count_entries(intersection(wanted, seen)));
    seen = set_union(seen, wanted);
  }
  EXPECT_EQ(skim("b", {{0, 10}}), 0);
  EXPECT_EQ(cache_stats(run.cache).events, count_entries(seen) + 10);
  EXPECT_EQ(notices, "");
}

TEST_F(EventCache, FewerBranchesAreServedFromMoreButNotTheReverse) {
  EXPECT_EQ(skim("a", {{0, 10}}, cache::BranchNumbers{0, 2, 5}), 0);
  EXPECT_EQ(skim("a", {{0, 10}}, cache::BranchNumbers{0, 5}), 10);
  EXPECT_EQ(skim("a", {{0, 10}}, cache::BranchNumbers{0, 3}), 0);
  EXPECT_EQ(skim("a", {{0, 10}}), 0);
  EXPECT_EQ(skim("a", {{0, 10}}, cache::BranchNumbers{0, 9}), 10);
}

TEST_F(EventCache, HotEventsOutliveOneOffSkimsWithinTheLimit) {
  for (int use = 0; use < 3; ++use) skim("hot", {{0, 200}});
  for (int sweep = 0; sweep < 30; ++sweep) {
    skim(fmt::format("cold{}", sweep), {{0, 100}});
    ASSERT_LE(bytes_on_disk(), 1'000'000);
  }
  EXPECT_EQ(skim("hot", {{0, 200}}), 200);
  EXPECT_EQ(skim("cold29", {{0, 100}}), 100);
  EXPECT_EQ(skim("cold0", {{0, 100}}), 0);
}

TEST_F(EventCache, OldFavouritesAgeOutUnlessPinned) {
  for (int use = 0; use < 4; ++use) skim("old", {{0, 300}});
  skim("pinned", {{0, 100}});
  skim("pinned", {{0, 150}}, {}, true);
  for (int use = 0; use < 40; ++use) skim(fmt::format("new{}", use / 2), {{0, 500}});
  EXPECT_EQ(skim("new19", {{0, 500}}), 500);
  EXPECT_EQ(skim("old", {{0, 300}}), 0);
  EXPECT_EQ(skim("pinned", {{0, 150}}), 150);
  EXPECT_EQ(cache_stats(run.cache).pinned_events, 150);
}

TEST_F(EventCache, RamServesWhatTheProcessHasRead) {
  run.cache.ram_bytes = 150'000;
  for (int use = 0; use < 3; ++use) skim("hot", {{0, 100}});
  for (int use = 0; use < 2; ++use) skim("mild", {{0, 100}});
  for (const char* pack : {"1.pack", "2.pack"}) ASSERT_TRUE(fs::remove(inside() / pack));
  EXPECT_EQ(skim("hot", {{0, 100}}), 100);
  EXPECT_EQ(notices, "");
  EXPECT_EQ(skim("mild", {{0, 100}}), 0);
}

TEST_F(EventCache, DamageAnywhereCostsOnlyARefetch) {
  std::mt19937_64 random(3);
  int noticed = 0;
  for (int trial = 0; trial < 120; ++trial) {
    fs::remove_all(inside());
    skim("a", {{0, 3}});
    skim("a", {{2, 6}});
    const fs::path path = inside() / (trial % 4 == 0 ? "1.pack" : "catalog.sqlite");
    std::string bytes = read_file(path);
    std::size_t at = random() % bytes.size();
    // Most of a small catalog is empty.
    while (bytes[at] == 0) at = random() % bytes.size();
    bytes[at] ^= static_cast<char>(1 << (random() % 8));
    std::ofstream(path, std::ios::binary) << (trial % 5 == 0 ? bytes.substr(0, at) : bytes);
    notices.clear();
    const std::uint64_t hits = skim("a", {{1, 5}});
    if (trial % 4 == 0) {
      EXPECT_LT(hits, 4);
      EXPECT_SAYS(notices, "damaged");
      EXPECT_EQ(skim("a", {{1, 5}}), 4);
    }
    noticed += notices.empty() ? 0 : 1;
  }
  EXPECT_GT(noticed, 45);
}

TEST_F(EventCache, CommandsShareItWhileItEvicts) {
  run.on_notice = [](std::string_view notice) { ADD_FAILURE() << notice; };
  std::atomic<std::uint64_t> hits = 0;
  std::vector<std::jthread> commands;
  commands.reserve(4);
  for (int seed = 0; seed < 4; ++seed) {
    commands.emplace_back([&, seed] {
      std::mt19937_64 random(seed);
      for (int i = 0; i < 25; ++i)
        hits += skim(fmt::format("file{}", random() % 12), set_union(random_ranges(random, 120), {{0, 1}}));
    });
  }
  commands.clear();
  EXPECT_GT(hits, 0);
  EXPECT_LE(bytes_on_disk(), 1'000'000);
}

TEST_F(EventCache, AnEvictionUnderWayIsNotTakenForDamage) {
  skim("a", {{0, 3}});
  cache::Database evictor(inside() / "catalog.sqlite");
  evictor.run_script("BEGIN IMMEDIATE; DELETE FROM pieces");
  fs::remove(inside() / "1.pack");
  {
    const std::jthread reader([&] { EXPECT_EQ(skim("a", {{0, 3}}), 0); });
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    evictor.execute("COMMIT");
  }
  EXPECT_EQ(notices, "");
}

TEST_F(EventCache, ALooserCutNarrowsATighterOne) {
  cache::Cache cache(run, ram);
  cache.store_selection("a", {{"x"}, encode_ranges({{0, 10}})});
  cache.store_selection("a", {{"y"}, encode_ranges({{5, 20}})});
  cache.store_selection("a", {{"x", "z"}, encode_ranges({{1, 2}})});
  cache.flush();
  EXPECT_TRUE(cache.find_selection("a", {"x"})->is_exact);
  const std::optional<cache::Cache::SelectionMatch> tighter = cache.find_selection("a", {"w", "x", "y"});
  EXPECT_EQ(tighter->entries, (EntryRanges{{5, 10}}));
  EXPECT_FALSE(tighter->is_exact);
  EXPECT_FALSE(cache.find_selection("a", {"z"}));
  EXPECT_FALSE(cache.find_selection("b", {"x"}));
}

}  // namespace
}  // namespace skimdex::test
