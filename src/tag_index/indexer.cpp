#include "tag_index/indexer.h"

#include "base/checksum.h"
#include "tag_index/segment_writer.h"

namespace skimdex::tag_index {
const Indexer::Limits Indexer::kDefaultLimits = {kMaxSegmentRows, 192 << 20};

Indexer::Indexer(storage::Store& store, Settings settings, Heartbeat heartbeat, Limits limits)
    : store_(store), settings_(std::move(settings)), heartbeat_(std::move(heartbeat)), limits_(limits) {}

void Indexer::switch_schema(const std::vector<ColumnInfo>& columns) {
  flush();
  tag_set_.emplace(settings_, columns);
  open_.schema = digest(encode(tag_set_->schema()));
  schemas_.try_emplace(open_.schema, tag_set_->schema());
}

void Indexer::add(ColumnSource& source, FileRecord& record, StoredTags* stored) {
  if (!tag_set_ || tag_set_->schema().columns != source.columns()) switch_schema(source.columns());
  record.schema = open_.schema;
  const double entry_bytes = std::max(1.0, tag_set_->bytes_per_entry(source));
  const auto room = [&] {
    const double by_bytes = std::max(0.0, limits_.segment_bytes - open_bytes_) / entry_bytes;
    return static_cast<std::uint64_t>(std::min<double>(limits_.segment_rows - open_.rows, by_bytes));
  };
  for (std::uint64_t entry = 0; entry < source.entries();) {
    if (room() < source.entries() - entry) flush();
    const auto rows = static_cast<std::uint32_t>(std::clamp<std::uint64_t>(room(), 1, source.entries() - entry));
    std::vector<TagData> tags = tag_set_->read(source, {entry, entry + rows}, stored);
    if (open_.rows == 0) {
      open_.name = unique_name();
      open_tags_ = std::move(tags);
    } else {
      for (std::size_t i = 0; i < tags.size(); ++i) open_tags_[i].data.append(std::move(tags[i].data));
    }
    record.spans.push_back({open_.name, open_.rows, rows});
    open_.rows += rows;
    open_bytes_ += rows * entry_bytes;
    entry += rows;
  }
}

void Indexer::flush() {
  try {
    if (open_.rows > 0) write_segment();
  } catch (const Error& error) {
    throw WriteError(error);
  } catch (const std::exception& error) {
    throw WriteError(Error(ErrorCode::kFailed, error.what()));
  }
}

void Indexer::write_segment() {
  ObjectWriter out(store_, segment_path(open_.name), kSegmentMagic);
  if (!out.finish(tag_index::write_segment(open_tags_, tag_set_->ids(), Shortcuts::kWith, open_, out, heartbeat_)))
    fail(ErrorCode::kFailed, "the segment {} exists already", open_.name);
  open_.size_bytes = out.size();
  segments_.push_back(std::exchange(open_, {.schema = open_.schema}));
  open_tags_.clear();
  open_bytes_ = 0;
}

}  // namespace skimdex::tag_index
