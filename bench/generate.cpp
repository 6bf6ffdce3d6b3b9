// Writes an index of the "tags" sample with no ROOT files behind it, for sizes that would fill the disk.
// Usage: bench_generate DATASET EVENTS FILES. It prints how many events pass `hlt && nch >= 4 && met > 100`.
#include <tbb/parallel_for.h>

#include <iostream>

#include "rootio/sample/random.h"
#include "tag_index/indexer.h"
#include "tag_index/inventory.h"

namespace skimdex {
namespace {

class GeneratedFile final : public ColumnSource {
 public:
  GeneratedFile(std::uint64_t number, std::uint64_t entries, const rootio::Shuffle& shuffle)
      : number_(number), entries_(entries), shuffle_(shuffle), random_(1, number) {}

  [[nodiscard]] std::uint64_t entries() const override { return entries_; }
  [[nodiscard]] std::uint64_t passing() const { return passing_; }
  [[nodiscard]] double bytes_per_entry(std::size_t column) const override {
    return static_cast<double>(size_of(columns()[column].type));
  }
  [[nodiscard]] const std::vector<ColumnInfo>& columns() const override {
    static const std::vector<ColumnInfo> all{
        {"run", "", Type::kInt32},  {"event", "", Type::kUInt64}, {"nch", "", Type::kInt32}, {"nne", "", Type::kInt32},
        {"ngam", "", Type::kInt32}, {"hlt", "", Type::kBool},     {"met", "", Type::kFloat}, {"ht", "", Type::kFloat}};
    return all;
  }

  /// The indexer asks for every column, and for each entry once.
  std::vector<ColumnData> read(std::span<const ColumnRequest> /*requests*/, const EntryRanges& entries) override {
    std::vector<ColumnData> data;
    for (const ColumnInfo& column : columns()) data.push_back({.type = column.type});
    const std::size_t rows = count_entries(entries);
    std::fill_n(data[0].extend<std::int32_t>(rows), rows, number_ + 1);
    auto* event = data[1].extend<std::uint64_t>(rows);
    const std::array counts{data[2].extend<std::int32_t>(rows), data[3].extend<std::int32_t>(rows),
                            data[4].extend<std::int32_t>(rows)};
    auto* hlt = data[5].extend<std::uint8_t>(rows);
    auto* met = data[6].extend<float>(rows);
    auto* ht = data[7].extend<float>(rows);
    const std::array poissons{rootio::Poisson(4), rootio::Poisson(6), rootio::Poisson(2)};
    for (std::size_t row = 0; row < rows; ++row) {
      event[row] = shuffle_(number_ * entries_ + entries[0].begin + row) + 1;
      for (std::size_t i = 0; i < counts.size(); ++i) counts[i][row] = poissons[i](random_);
      hlt[row] = random_.chance(0.05) ? 1 : 0;
      met[row] = static_cast<float>(random_.exponential(30));
      ht[row] = static_cast<float>(random_.exponential(200));
      passing_ += hlt[row] != 0 && counts[0][row] >= 4 && met[row] > 100 ? 1 : 0;
    }
    return data;
  }

 private:
  std::uint64_t number_;
  std::uint64_t entries_;
  const rootio::Shuffle& shuffle_;
  rootio::Random random_;
  std::uint64_t passing_ = 0;
};

std::uint64_t generate(const std::string& dataset, std::uint64_t events, std::uint64_t files) {
  constexpr std::size_t kParts = 2;
  const std::shared_ptr<storage::Store> store = storage::open_store(dataset);
  const rootio::Shuffle shuffle(events, 1);
  tag_index::Inventory made;
  made.settings = {"Events", {std::string(tag_index::kDefaultTags)}, {}, {"run", "event"}};
  std::uint64_t passing = 0;
  std::mutex mutex;
  tbb::parallel_for(std::size_t{0}, kParts, [&](std::size_t part) {
    tag_index::Indexer indexer(*store, made.settings, [] {});
    for (std::uint64_t number = files * part / kParts; number < files * (part + 1) / kParts; ++number) {
      GeneratedFile file(number, events / files, shuffle);
      tag_index::FileRecord record{.source = {fmt::format("/generated/tags_{:06}.root", number)}};
      record.tree = TreeInfo{"Events", false, file.entries()};
      indexer.add(file, record);
      const std::scoped_lock lock(mutex);
      made.set_file(number, std::move(record));
      passing += file.passing();
    }
    indexer.flush();
    const std::scoped_lock lock(mutex);
    made.schemas.insert(indexer.schemas().begin(), indexer.schemas().end());
    for (const tag_index::SegmentInfo& segment : indexer.segments()) made.new_segments[segment.name] = segment;
  });
  tag_index::commit(store, "index", [&](tag_index::Inventory& inventory) { inventory = made; });
  return passing;
}

}  // namespace
}  // namespace skimdex

int main(int argc, char** argv) try {
  if (argc != 4) throw std::invalid_argument("usage: bench_generate DATASET EVENTS FILES");
  std::cout << skimdex::generate(argv[1], std::stoull(argv[2]), std::stoull(argv[3])) << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
