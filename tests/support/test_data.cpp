#include "support/test_data.h"

#include "base/report.h"
#include "query/selection.h"

namespace skimdex::test {

Table& Table::add(ColumnInfo info, ColumnData data) {
  columns_.push_back(std::move(info));
  data_.push_back(std::move(data));
  return *this;
}

std::vector<ColumnData> Table::read(std::span<const ColumnRequest> requests, const EntryRanges& entries) {
  std::vector<ColumnData> results;
  for (const ColumnRequest& request : requests) {
    const ColumnData& whole = data_[request.column];
    ColumnData& part = results.emplace_back(ColumnData{.type = whole.type, .is_array = whole.is_array});
    std::vector<std::size_t> starts(whole.rows() + 1);
    for (std::size_t row = 0; row < whole.rows(); ++row)
      starts[row + 1] = starts[row] + (whole.is_array ? whole.lengths[row] : 1);
    for (const auto [begin, end] : entries) {
      if (whole.is_array) part.lengths.append(std::span(whole.lengths).subspan(begin, end - begin));
      if (request.lengths_only) continue;
      if (whole.type == Type::kText) {
        for (std::size_t i = starts[begin]; i < starts[end]; ++i) part.texts.push_back(whole.texts[i]);
      } else {
        const std::size_t size = size_of(whole.type);
        part.bytes.append(std::span(whole.bytes).subspan(starts[begin] * size, (starts[end] - starts[begin]) * size));
      }
    }
  }
  return results;
}

std::uint64_t add_tables(const std::shared_ptr<storage::Store>& store, std::span<Table> tables,
                         const tag_index::Settings& settings, tag_index::Indexer::Limits limits) {
  tag_index::Indexer indexer(*store, settings, [] {}, limits);
  std::vector<tag_index::FileRecord> records;
  for (Table& table : tables) {
    indexer.add(table, records.emplace_back(
                           tag_index::FileRecord{.tree = TreeInfo{.path = "Events", .entries = table.entries()}}));
  }
  indexer.flush();
  return tag_index::commit(store, "index", [&](tag_index::Inventory& inventory) {
    inventory.settings = settings;
    inventory.schemas.insert(indexer.schemas().begin(), indexer.schemas().end());
    for (const tag_index::SegmentInfo& segment : indexer.segments()) inventory.new_segments[segment.name] = segment;
    for (tag_index::FileRecord record : records) {
      record.source.address = fmt::format("file{}", inventory.file_numbers());
      record.settings = settings.indexing_checksum();
      inventory.add_file(std::move(record));
    }
  });
}

std::vector<Position> matches(const tag_index::Snapshot& snapshot, const std::string& cut, const RunOptions& run) {
  tasks::WorkerPool workers(run);
  std::vector<Position> found;
  query::Selection selection(snapshot, cut, workers);
  selection.for_each([&](const query::Matches& some) {
    for (const std::uint32_t row : some.rows) found.emplace_back(some.file_number, row + some.entry_offset);
  });
  for (const std::string& warning : selection.notes().warnings) notify(run, "{}", warning);
  EXPECT_EQ(query::Selection(snapshot, cut, workers).count(), found.size()) << cut;
  return found;
}

}  // namespace skimdex::test
