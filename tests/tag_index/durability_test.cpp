#include <fstream>
#include <thread>

#include "base/checksum.h"
#include "ingest/update.h"
#include "query/id_search.h"
#include "support/random_cuts.h"
#include "tag_index/object.h"

namespace skimdex::test {
namespace {

namespace fs = std::filesystem;

std::vector<Table> numbered_tables(std::initializer_list<int> firsts) {
  std::vector<Table> tables;
  for (const int first : firsts)
    tables.emplace_back().scalar<std::int32_t>("n", Type::kInt32, {first, first + 1, first + 2});
  return tables;
}

const tag_index::Settings kAllTags{.tags = {"*"}};

void overwrite(const fs::path& path, std::string_view bytes) { std::ofstream(path, std::ios::binary) << bytes; }

/// Fails every write from the given one on, as if the power were cut.
class DyingStore final : public storage::Store {
 public:
  DyingStore(std::shared_ptr<storage::Store> inner, int writes) : inner_(std::move(inner)), writes_left_(writes) {}

  [[nodiscard]] const std::string& address() const override { return inner_->address(); }
  [[nodiscard]] bool is_local() const override { return inner_->is_local(); }
  [[nodiscard]] std::unique_ptr<storage::Blob> open(const std::string& name) const override {
    return inner_->open(name);
  }
  [[nodiscard]] std::vector<std::string> list(const std::string& folder) const override { return inner_->list(folder); }
  [[nodiscard]] std::optional<storage::StoredObject> describe(const std::string& name) const override {
    return inner_->describe(name);
  }
  [[nodiscard]] std::vector<storage::StoredObject> describe_all(const std::string& name) const override {
    return inner_->describe_all(name);
  }
  std::unique_ptr<storage::Upload> create(const std::string& name) override {
    return std::make_unique<DyingUpload>(inner_->create(name), writes_left_);
  }
  void remove(const std::string& name) override { inner_->remove(name); }

 private:
  struct DyingUpload final : storage::Upload {
    DyingUpload(std::unique_ptr<storage::Upload> upload, int& left) : inner(std::move(upload)), writes_left(left) {}
    void spend() {
      if (writes_left-- <= 0) fail(ErrorCode::kFailed, "power cut");
    }
    void append(std::string_view bytes) override {
      spend();
      inner->append(bytes);
    }
    bool publish() override {
      spend();
      return inner->publish();
    }
    bool replace() override {
      spend();
      return inner->replace();
    }

    std::unique_ptr<storage::Upload> inner;
    int& writes_left;
  };

  std::shared_ptr<storage::Store> inner_;
  int writes_left_;
};

using Durability = WithStore;

TEST_F(Durability, APowerCutAtAnyWriteLeavesTheLastVersion) {
  std::vector<Table> old = numbered_tables({0});
  std::vector<Table> more = numbered_tables({10, 20});
  add_tables(store, old, kAllTags);
  int writes = 0;
  while (error_of([&] { add_tables(std::make_shared<DyingStore>(store, writes), more, kAllTags); }) == "power cut") {
    ASSERT_EQ(tag_index::latest_version(*store), 1);
    ASSERT_EQ(matches(tag_index::Snapshot(store, 1), "n >= 0").size(), 3);
    ++writes;
  }
  EXPECT_GT(writes, 10);
  EXPECT_EQ(matches(tag_index::Snapshot(store, 2), "n >= 0").size(), 9);
  EXPECT_EQ(matches(tag_index::Snapshot(store, 1), "n >= 0").size(), 3);
}

TEST_F(Durability, ConcurrentWritersLoseNoFile) {
  std::vector<std::jthread> writers;
  writers.reserve(6);
  for (int writer = 0; writer < 6; ++writer) {
    writers.emplace_back([this, writer] {
      std::vector<Table> tables = numbered_tables({3 * writer});
      add_tables(store, tables, kAllTags);
    });
  }
  writers.clear();
  ASSERT_EQ(tag_index::latest_version(*store), 6);
  const tag_index::Snapshot snapshot(store, 6);
  for (int n = 0; n < 18; ++n) EXPECT_EQ(matches(snapshot, fmt::format("n == {}", n)).size(), 1);
}

TEST_F(Durability, AFileRemovedWhileItIsReadAgainStaysRemoved) {
  const auto file = [](const char* address, const char* identity) {
    return tag_index::FileRecord{.source = {.address = address, .identity = identity}};
  };
  // Another command has removed `gone`, and the other two files have changed places.
  tag_index::Inventory latest;
  latest.set_file(1, file("a", "A"));
  latest.set_file(2, file("b", "B"));
  const ingest::IndexUpdate update{.known = {{"gone", "G"}, {"a", "A"}, {"b", "B"}},
                                   .files = {file("gone", "G"), file("a", "B"), file("b", "A")}};
  std::ignore = update.apply(latest);
  std::string left;
  latest.for_each_file(
      [&](std::uint64_t, const tag_index::FileRecord& each) { left += each.source.address + each.source.identity; });
  EXPECT_EQ(left, "aBbA");
}

TEST_F(Durability, DamageGivesAnErrorAndNeverAWrongAnswer) {
  std::mt19937_64 random(5);
  RandomFile file = random_file(random, 17'000, 1, false);
  add_tables(store, {&file.table, 1},
             {.tags = {"run", "small", "met", "kind", "some", "charge"}, .ids = {"run", "event"}});
  std::vector<std::string> ids;
  for (std::size_t entry = 0; entry < 17'000; entry += 170) {
    const std::vector<Number>& values = file.events[entry].scalars;
    ids.push_back(
        fmt::format("{}:{}", static_cast<int>(*values[0]), static_cast<std::uint64_t>(*values[values.size() - 2])));
  }
  const auto answers = [&] {
    const tag_index::Snapshot snapshot(store, 1);
    std::vector<std::vector<Position>> all;
    for (const char* cut : {"met > 150", "small == 9", "met > 20 && some", "kind == 'kk'", "Sum$(charge > 0) == 3"})
      all.push_back(matches(snapshot, cut));
    query::IdSearch(snapshot, ids, {}).for_each([&](const query::Matches& some) {
      for (const std::uint32_t row : some.rows) all.push_back({{some.file_number, row + some.entry_offset}});
    });
    return all;
  };
  const auto expected = answers();
  ASSERT_EQ(expected.size(), 5 + ids.size());

  int errors = 0;
  for (const char* part : {"versions", "pages", "segments"}) {
    const fs::path path = fs::directory_iterator(folder.path() / part)->path();
    const std::string whole = read_file(path);
    for (int trial = 0; trial < 100; ++trial) {
      std::string damaged = whole;
      if (trial % 10 == 0) {
        damaged.resize(random() % whole.size());
      } else {
        damaged[random() % whole.size()] ^= static_cast<char>(1 << (random() % 8));
      }
      overwrite(path, damaged);
      const std::string error = error_of([&] { EXPECT_TRUE(answers() == expected) << path; });
      if (error == "no error") continue;
      EXPECT_SAYS(error, path.native() + " is damaged");
      ++errors;
    }
    overwrite(path, whole);
  }
  EXPECT_GT(errors, 150);
}

TEST_F(Durability, ALaterFormatIsRefusedByName) {
  std::vector<Table> tables = numbered_tables({0});
  add_tables(store, tables, kAllTags);
  const fs::path path = folder.path() / "versions/1";
  std::string bytes = read_file(path);
  bytes[8] = tag_index::kFormatVersion + 1;
  const std::array sum{checksum(bytes.substr(0, 16) + bytes.substr(bytes.size() - 32, 24))};
  overwrite(path, bytes.replace(bytes.size() - 8, 8, bytes_of(sum)));
  EXPECT_SAYS(error_of([&] { tag_index::Snapshot(store, 1); }), "needs a newer skimdex");
}

}  // namespace
}  // namespace skimdex::test
