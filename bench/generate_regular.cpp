// Writes a dataset whose columns are so regular that 10^12 events fit on a disk. No ROOT files stand behind it.
// Usage: bench_generate_regular DATASET RUNS FILES_IN_RUN RUNS_IN_COMMIT
//
// Each run is one segment of 4,000,000 events. `event` counts from 1, `nch` is the number of the event's block modulo
// 8, and `hlt` is true where `event` is a multiple of 20,000. The ordinary writer encodes those columns once. Each
// segment gets a copy of them, and its own column `run`.
#include <fstream>
#include <iostream>

#include "storage/memory_store.h"
#include "tag_index/inventory.h"
#include "tag_index/segment.h"
#include "tag_index/segment_writer.h"

namespace skimdex {
namespace {

constexpr std::uint32_t kEventsInRun = 4'000'000;

template <typename T>
tag_index::TagData tag_of(const char* name, Type type, const auto& value_of_row) {
  tag_index::TagData tag{.name = name, .data = {.type = type}};
  T* values = tag.data.extend<T>(kEventsInRun);
  for (std::uint32_t row = 0; row < kEventsInRun; ++row) values[row] = value_of_row(row);
  return tag;
}

class RunWriter {
 public:
  RunWriter() {
    std::vector<tag_index::TagData> tags;
    tags.push_back(tag_of<std::uint64_t>("event", Type::kUInt64, [](std::uint32_t row) { return row + 1; }));
    tags.push_back(
        tag_of<std::int32_t>("nch", Type::kInt32, [](std::uint32_t row) { return row / tag_index::kBlockRows % 8; }));
    tags.push_back(tag_of<std::uint8_t>("hlt", Type::kBool, [](std::uint32_t row) { return (row + 1) % 20'000 == 0; }));
    tag_index::ObjectWriter out(storage::upload_to(model_), tag_index::kSegmentMagic);
    tag_index::SegmentInfo info{.rows = kEventsInRun};
    root_ = decode<tag_index::SegmentRecord>(
        tag_index::write_segment(tags, {"event"}, tag_index::Shortcuts::kWith, info, out, [] {}));
  }

  /// Returns the bytes of a run's segment.
  [[nodiscard]] std::string segment_of(std::uint64_t run) const {
    std::string bytes;
    tag_index::ObjectWriter out(storage::upload_to(bytes), tag_index::kSegmentMagic);
    out.place(std::string_view(model_).substr(out.size(), root_.directory.offset - out.size()));
    std::vector<tag_index::BlockInfo> blocks;
    for (std::uint32_t row = 0; row < kEventsInRun; row += tag_index::kBlockRows)
      blocks.push_back({run, run, checksum(""), 0, 0, std::min(tag_index::kBlockRows, kEventsInRun - row)});
    tag_index::ColumnRecord column{.least = run, .greatest = run, .count = kEventsInRun};
    column.keys = {out.size(), out.add(bytes_of(blocks))};
    column.quantiles.push_back(run);
    column.values = out.add({});

    std::vector<tag_index::DirectoryEntry> directory(root_.directory.size / sizeof(tag_index::DirectoryEntry));
    model_.copy(reinterpret_cast<char*>(directory.data()), root_.directory.size, root_.directory.offset);
    directory.push_back({checksum("run"), out.add(encode(column))});
    std::ranges::sort(directory, {}, &tag_index::DirectoryEntry::name_checksum);
    out.finish(encode(tag_index::SegmentRecord{kEventsInRun, out.add(bytes_of(directory)), root_.id_pages}));
    return bytes;
  }

 private:
  std::string model_;
  tag_index::SegmentRecord root_;
};

void generate(const std::string& dataset, std::uint64_t runs, std::uint32_t files_in_run,
              std::uint64_t runs_in_commit) {
  const tag_index::Settings settings{"Events", {std::string(tag_index::kDefaultTags)}, {}, {"run", "event"}};
  const std::vector<ColumnInfo> columns{
      {"run", "", Type::kInt32}, {"event", "", Type::kUInt64}, {"nch", "", Type::kInt32}, {"hlt", "", Type::kBool}};
  const tag_index::Schema schema = tag_index::TagSet(settings, columns).schema();
  const std::uint32_t entries = kEventsInRun / files_in_run;
  tag_index::FileRecord file{.settings = settings.indexing_checksum(), .schema = digest(encode(schema))};
  file.tree = TreeInfo{"Events", false, entries};
  const RunWriter writer;
  const std::shared_ptr<storage::Store> store = storage::open_store(dataset);
  std::filesystem::create_directories(dataset + "/segments");

  const auto add_run = [&](std::uint64_t run, tag_index::Inventory& inventory) {
    const std::string name = unique_name();
    const std::string bytes = writer.segment_of(run);
    std::ofstream out(dataset + "/" + tag_index::segment_path(name), std::ios::binary);
    if (!(out << bytes << std::flush)) throw std::runtime_error("cannot write to " + dataset);
    tag_index::SegmentInfo& segment = inventory.new_segments[name] = {name, "", kEventsInRun, bytes.size()};
    segment.ids = {{"run", run, run}, {"event", 1, kEventsInRun}};
    for (std::uint32_t part = 0; part < files_in_run; ++part) {
      file.source = {fmt::format("/generated/run{:06}/part{:02}.root", run, part), {entries * std::uint64_t{1000}, 1}};
      file.source.identity = digest(file.source.address);
      file.source.content = digest(file.source.identity);
      file.spans = {{name, part * entries, entries}};
      inventory.add_file(file);
    }
  };
  for (std::uint64_t first = 1; first <= runs; first += runs_in_commit) {
    tag_index::commit(store, "index", [&](tag_index::Inventory& inventory) {
      inventory.settings = settings;
      inventory.schemas[file.schema] = schema;
      for (std::uint64_t run = first; run < first + runs_in_commit && run <= runs; ++run) add_run(run, inventory);
    });
  }
}

}  // namespace
}  // namespace skimdex

int main(int argc, char** argv) try {
  if (argc != 5) throw std::invalid_argument("usage: bench_generate_regular DATASET RUNS FILES_IN_RUN RUNS_IN_COMMIT");
  skimdex::generate(argv[1], std::stoull(argv[2]), std::stoul(argv[3]), std::stoull(argv[4]));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
