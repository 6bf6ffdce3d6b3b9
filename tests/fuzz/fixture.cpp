#include "fixture.h"

#include "query/id_search.h"
#include "query/row_maker.h"
#include "query/selection.h"
#include "support/random_cuts.h"
#include "tag_index/compaction.h"

namespace skimdex::test {
namespace {

struct MemoryBlob final : storage::Blob {
  MemoryBlob(const MemoryStore& owner, std::string key)
      : store(owner), name(std::move(key)), bytes(store.objects.at(name)) {}

  [[nodiscard]] std::uint64_t size() const override { return bytes->size(); }
  [[nodiscard]] std::string_view read(std::uint64_t offset, std::uint64_t size) const override {
    if (offset > bytes->size() || size > bytes->size() - offset) std::abort();
    if (store.on_read) store.on_read(name, {offset, size});
    return std::string_view(*bytes).substr(offset, size);
  }

  const MemoryStore& store;
  std::string name;
  std::shared_ptr<const std::string> bytes;
};

struct MemoryUpload final : storage::Upload {
  MemoryUpload(MemoryStore& owner, std::string key) : store(owner), name(std::move(key)) {}

  void append(std::string_view more) override { bytes += more; }
  bool publish() override { return !store.objects.contains(name) && replace(); }
  bool replace() override {
    // A copy has no spare capacity, in which a stray read would go unseen.
    store.objects[name] = std::make_shared<std::string>(bytes);
    return true;
  }

  MemoryStore& store;
  std::string name;
  std::string bytes;
};

constexpr auto kCuts = std::to_array<const char*>({
    "met > 150",
    "met > 20 && some",
    "small == 9 || rare",
    "small < 2 && !most",
    "signed > -3 && medium < 40 && half",
    "ht > 900 || shift < -2",
    "weight * coarse > 1",
    "sqrt(ht) + clock > 30 && same == 7",
    "kind == 'kk' || kind != ''",
    "offset > 5 && event < 1e18",
    "Sum$(pt > 20 && abs(eta) < 2.4) >= 2",
    "Sum$(charge > 0) == 3",
    "pt[1] > Max$(eta) && Length$(pt) > 1",
    "doubled > 50",
    "Any(pt > 100) && entry > 10",
    "sample != 'tt' || simulated || met * xsec > year",
    "",
});

void print_rows(const tag_index::Snapshot& snapshot, tasks::WorkerPool& workers, const std::string& cut,
                const std::vector<std::string>& names) {
  const std::vector<query::RowColumn> columns = query::row_columns(snapshot, names);
  query::RowMaker maker(snapshot, columns, workers, [](Rows::Data& data) {
    const Rows rows(data);
    for (std::size_t column = 0; column < rows.columns().size() && rows.size() > 0; ++column) {
      std::ignore = rows.at(rows.size() - 1, column);
    }
  });
  query::Selection(snapshot, cut, workers).for_each([&](const query::Matches& matches) { maker.add(matches); });
  maker.finish();
}

void compact(const std::shared_ptr<MemoryStore>& original, const tag_index::Snapshot& snapshot) {
  const std::shared_ptr<MemoryStore> store = copy_of(*original);
  for (const tag_index::Merge& merge : tag_index::plan_merges(snapshot)) {
    const tag_index::MergeResult merged = tag_index::run_merge(*store, snapshot, merge, [] {});
    tag_index::commit(store, "compact", [&](tag_index::Inventory& latest) { merged.apply(latest); });
  }
}

void ask_or_throw(const std::shared_ptr<MemoryStore>& store, std::size_t question) {
  const tag_index::Snapshot snapshot(store);
  const RunOptions run{.threads = 1};
  tasks::WorkerPool workers(run);
  const auto ignore = [](const query::Matches&) {};
  if (question < kCuts.size()) {
    query::Selection(snapshot, kCuts[question], workers).count();
    return query::Selection(snapshot, kCuts[question], workers).for_each(ignore);
  }
  Cut masked("some");
  masked.mask = {{1, 0, 2}, {2, 1, 1}};
  masked.masks_only_data = true;
  masked.shard = {1, 2};
  switch (question - kCuts.size()) {
    case 0: return print_rows(snapshot, workers, "rare || entry < 3", {"*", "file", "entry"});
    case 1: return print_rows(snapshot, workers, "some", {"pt", "kind", "doubled", "Sum$(eta)"});
    case 2:
      return query::IdSearch(snapshot, {"1:0:5", "2:77", "1:1:min-1:1:1000000000000000000"}, run).for_each(ignore);
    case 3: return query::Selection(snapshot, masked, workers).collect().for_each(ignore);
    case 4: return static_cast<void>(query::Selection(snapshot, "met > 100 && small > 1", workers).explain());
    case 5:
      for (const tag_index::Extent* extent : snapshot.extents()) snapshot.segment(extent->segment)->check();
      return;
    case 6:
      return static_cast<void>(
          tag_index::commit(copy_of(*store), "remove", [](tag_index::Inventory& all) { all.set_file(1, {}); }));
    default: return compact(store, snapshot);
  }
}

}  // namespace

std::unique_ptr<storage::Blob> MemoryStore::open(const std::string& name) const {
  if (!objects.contains(name)) fail(ErrorCode::kDamaged, "there is no {}", name);
  return std::make_unique<MemoryBlob>(*this, name);
}

std::optional<storage::StoredObject> MemoryStore::describe(const std::string& name) const {
  return objects.contains(name) ? std::optional(storage::StoredObject{name, objects.at(name)->size()}) : std::nullopt;
}

std::vector<std::string> MemoryStore::list(const std::string& folder) const {
  std::vector<std::string> names;
  for (const storage::StoredObject& object : describe_all(folder)) names.push_back(object.name);
  return names;
}

std::vector<storage::StoredObject> MemoryStore::describe_all(const std::string& folder) const {
  std::vector<storage::StoredObject> found;
  for (const auto& [name, bytes] : objects) {
    if (name.starts_with(folder + "/")) found.push_back({name.substr(folder.size() + 1), bytes->size()});
  }
  return found;
}

std::unique_ptr<storage::Upload> MemoryStore::create(const std::string& name) {
  return std::make_unique<MemoryUpload>(*this, name);
}

std::shared_ptr<MemoryStore> make_dataset(std::initializer_list<std::size_t> file_sizes) {
  auto store = std::make_shared<MemoryStore>();
  std::mt19937_64 random(1);
  int run = 0;
  for (const std::size_t events : file_sizes) {
    ++run;
    RandomFile file = random_file(random, events, run, run == 3);
    add_tables(store, {&file.table, 1},
               {.tags = {"*"}, .definitions = {{"doubled", "2 * met"}}, .ids = {"run", "small", "event"}});
  }
  tag_index::commit(store, "index", [](tag_index::Inventory& inventory) {
    tag_index::FileRecord first = inventory.file(0);
    first.given_labels = {{"sample", "tt"}, {"xsec", "1.5"}, {"year", "2018"}};
    inventory.set_file(0, first);
    tag_index::FileRecord last = inventory.file(inventory.file_numbers() - 1);
    last.found_labels = {{"sample", "data"}, {"simulated", "false"}, {"year", "-7"}};
    inventory.set_file(inventory.file_numbers() - 1, last);
  });
  return store;
}

std::shared_ptr<MemoryStore> copy_of(const MemoryStore& store) {
  auto copy = std::make_shared<MemoryStore>();
  copy->objects = store.objects;
  return copy;
}

void ask(const std::shared_ptr<MemoryStore>& store, std::size_t question) {
  static_assert(kQuestions == kCuts.size() + 8);
  try {
    ask_or_throw(store, question);
  } catch (const Error&) {
    return;
  }
}

}  // namespace skimdex::test
