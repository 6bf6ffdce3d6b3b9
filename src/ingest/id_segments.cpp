#include "ingest/id_segments.h"

#include "base/report.h"
#include "base/waiting.h"
#include "column_cache/keys.h"
#include "storage/memory_store.h"
#include "tag_index/tag_set.h"
#include "tasks/task_queue.h"

namespace skimdex::ingest {
namespace {

struct IdSegment {
  const tag_index::FileRecord* file;
  const std::vector<std::string>* tags;
  tag_index::SegmentInfo* info;
  EntryRange entries;
  /// It is empty if the cache cannot keep the segment.
  std::string key;
};

/// Verifies `content`, and sets the segment's ids from it.
void describe_ids(const IdSegment& wanted, const SharedBytes& content) {
  std::vector<tag_index::ObjectReader> objects;
  objects.emplace_back("the index of ids", std::make_unique<storage::MemoryBlob>(content), tag_index::kSegmentMagic);
  const tag_index::Segment segment(std::move(objects));
  segment.check();
  wanted.info->ids.clear();
  for (const std::string& tag : *wanted.tags) {
    const tag_index::ColumnRecord& record = segment.column(tag).record();
    const expr::Wide bias = record.coding.sort == tag_index::Coding::Sort::kSigned ? tag_index::Coding::kBias : 0;
    wanted.info->ids.push_back({tag, record.least - bias, record.greatest - bias});
  }
}

std::optional<SharedBytes> find_ids(const IdSegment& wanted, cache::Cache& cache) {
  if (wanted.key.empty()) return std::nullopt;
  for (const cache::Cache::Column& column : cache.find_column(wanted.key, wanted.entries)) {
    try {
      describe_ids(wanted, column.content);
      cache.note_use(wanted.key, {wanted.entries}, &column);
      return column.content;
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kCancelled) throw;
      cache.reject(column);
    }
  }
  cache.note_use(wanted.key, {wanted.entries}, nullptr);
  return std::nullopt;
}

/// All segments go into one file, since a process may have only some 65,000 mappings.
void read_ids(std::span<const IdSegment> segments, const tag_index::Settings& settings, tasks::WorkerPool& workers,
              cache::Cache& cache, std::map<std::string, SharedBytes>& contents) {
  const ScratchFolder folder(std::filesystem::temp_directory_path());
  ScratchFile all(folder.path() / "ids");
  std::vector<Slice> slices;
  tasks::TaskQueue queue(workers);
  for (const IdSegment& segment : segments) {
    const tag_index::FileRecord& file = *segment.file;
    const tasks::IdSegmentTask task{file.source, settings, file.additions, segment.entries, folder.path()};
    queue.submit(task, file.source.address, [&](tasks::Reply&& reply) {
      const Slice& own = std::get<tasks::IdSegmentReply>(reply).segment;
      slices.push_back(all.add(own.read()));
      all.add(std::string(-own.size % cache::kPieceAlignment, '\0'));
      std::filesystem::remove(own.path);
      report_progress(workers.run_options(), "indexing", slices.size(), segments.size());
    });
  }
  queue.finish();
  const SharedBytes mapped = map_file(all.path());
  std::vector<cache::Cache::ColumnDraft> drafts;
  for (std::size_t i = 0; i < segments.size(); ++i) {
    describe_ids(segments[i], contents[segments[i].info->name] = mapped.part(slices[i].offset, slices[i].size));
    if (!segments[i].key.empty()) drafts.push_back({segments[i].key, segments[i].entries, slices[i]});
  }
  cache.take_columns(drafts);
  cache.flush();
}

}  // namespace

std::map<std::string, SharedBytes> add_ids(tag_index::Inventory& inventory, tasks::WorkerPool& workers,
                                           cache::Cache& cache) {
  const ScopedWaitCallback cancellable(workers.run_options());
  const tag_index::Settings& settings = inventory.settings;
  std::map<std::string, std::vector<std::string>> tags_by_schema;
  for (const auto& [name, schema] : inventory.schemas)
    tags_by_schema[name] = tag_index::TagSet(settings, schema.columns).ids();
  const std::string key_of_ids = digest(encode(settings.indexing_checksum()));
  std::map<std::string, SharedBytes> contents;
  std::vector<IdSegment> to_read;
  for (const auto& [number, file] : inventory.changed_files()) {
    if (file.spans.empty() || tags_by_schema.at(file.schema).empty()) continue;
    throw_if_cancelled(workers.run_options());
    const std::optional<std::string> key =
        cache.limit_bytes() > 0 ? column_cache::file_key(file.source, settings.tree, file.additions) : std::nullopt;
    std::uint64_t first = 0;
    for (const tag_index::Span& span : file.spans) {
      IdSegment segment{&file,
                        &tags_by_schema.at(file.schema),
                        &inventory.new_segments.at(span.segment),
                        {first, first + span.rows},
                        key ? *key + key_of_ids : ""};
      first += span.rows;
      if (std::optional<SharedBytes> content = find_ids(segment, cache)) {
        contents.emplace(span.segment, std::move(*content));
      } else {
        to_read.push_back(std::move(segment));
      }
    }
  }
  to_read.empty() ? cache.flush() : read_ids(to_read, settings, workers, cache, contents);
  return contents;
}

}  // namespace skimdex::ingest
