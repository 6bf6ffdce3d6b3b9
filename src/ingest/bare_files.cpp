#include "ingest/bare_files.h"

#include "ingest/descriptions.h"
#include "ingest/id_segments.h"
#include "storage/memory_store.h"
#include "tag_index/segment_writer.h"

namespace skimdex::ingest {
namespace {

/// Each file starts a segment, so that its ids can be cached by themselves. Several make a large file's task shorter.
constexpr std::uint64_t kRowsInSegment = 1 << 20;

void add_segments(tag_index::Inventory& inventory) {
  inventory.for_each_file([&](std::uint64_t number, tag_index::FileRecord file) {
    for (std::uint64_t first = 0; first < file.entries(); first += kRowsInSegment) {
      const std::string name = std::to_string(inventory.new_segments.size());
      const auto rows = static_cast<std::uint32_t>(std::min(kRowsInSegment, file.entries() - first));
      inventory.new_segments.emplace(name, tag_index::SegmentInfo{name, file.schema, rows});
      file.spans.push_back({name, 0, rows});
    }
    inventory.set_file(number, std::move(file));
  });
}

/// A segment that `contents` lacks has no tags.
std::shared_ptr<const tag_index::Snapshot> snapshot_of(const std::string& input, tag_index::Inventory inventory,
                                                       const std::map<std::string, SharedBytes>& contents) {
  const auto store = std::make_shared<storage::MemoryStore>(input);
  std::map<std::uint32_t, SharedBytes> empty_by_rows;
  for (const auto& [name, segment] : inventory.new_segments) {
    if (!contents.contains(name) && !empty_by_rows.contains(segment.rows)) {
      std::string bytes;
      tag_index::append_segment({}, {}, segment.rows, bytes);
      empty_by_rows.emplace(segment.rows, aligned_copy(bytes));
    }
    store->add(tag_index::segment_path(name),
               contents.contains(name) ? contents.at(name) : empty_by_rows.at(segment.rows));
  }
  tag_index::commit(store, "index", [&](tag_index::Inventory& first) { first = std::move(inventory); });
  return std::make_shared<const tag_index::Snapshot>(store);
}

}  // namespace

BareFiles::BareFiles(std::string input, const IndexOptions& options, tasks::WorkerPool& workers, cache::Cache& cache)
    : input_(std::move(input)), inventory_(describe_files(input_, options, workers, cache)) {
  add_segments(inventory_);
  snapshot_ = snapshot_of(input_, inventory_, {});
}

std::shared_ptr<const tag_index::Snapshot> BareFiles::with_ids(tasks::WorkerPool& workers, cache::Cache& cache) {
  const std::scoped_lock lock(mutex_);
  if (!with_ids_) {
    tag_index::Inventory inventory = inventory_;
    const std::map<std::string, SharedBytes> contents = add_ids(inventory, workers, cache);
    with_ids_ = snapshot_of(input_, std::move(inventory), contents);
  }
  return with_ids_;
}

}  // namespace skimdex::ingest
