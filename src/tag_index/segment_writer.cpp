#include "tag_index/segment_writer.h"

#include "base/checksum.h"
#include "storage/memory_store.h"
#include "tag_index/event_filter.h"
#include "tag_index/id_table.h"

namespace skimdex::tag_index {
namespace {

/// Calls `visitor(values)` with the span of an integer column.
template <typename Visitor>
void visit_integers(const ColumnData& column, Visitor visitor) {
  visit_number(column.type, [&]<typename T>(T) {
    if constexpr (std::is_integral_v<T>) visitor(column.values<T>());
  });
}

/// Ids that ascend by run and event are found by bisection, and need no table.
Section write_ids(std::span<const TagData> tags, const std::vector<std::string>& ids, Shortcuts shortcuts,
                  SegmentInfo& segment, ObjectWriter& out) {
  if (ids.empty()) return out.add({});
  Buffer<std::uint64_t> hashes(segment.rows, 0);
  // A definition may be missing in some rows.
  bool do_ascend = std::ranges::none_of(ids, is_derived_tag);
  for (std::size_t i = 0; i < ids.size(); ++i) {
    visit_integers(std::ranges::find(tags, ids[i], &TagData::name)->data, [&](auto values) {
      const auto [least, greatest] = std::ranges::minmax(values);
      segment.ids.push_back({ids[i], least, greatest});
      if (i + 1 == ids.size()) {
        for (std::size_t row = 1; row < values.size() && do_ascend; ++row)
          do_ascend = values[row - 1] <= values[row] || hashes[row - 1] != hashes[row];
        if (!do_ascend) std::ranges::transform(hashes, values, hashes.begin(), id_hash);
        if (shortcuts == Shortcuts::kWithout) return;
        EventFilterWriter filter(segment.ids.back());
        for (const auto event : values) filter.add(event);
        segment.filter = filter.finish();
      } else if (i == 0) {
        do_ascend = do_ascend && std::ranges::is_sorted(values);
        std::ranges::copy(values, hashes.begin());
      }
    });
  }
  return do_ascend ? out.add({}) : write_id_table(hashes, out);
}

}  // namespace

std::string write_segment(std::span<TagData> tags, const std::vector<std::string>& ids, Shortcuts shortcuts,
                          SegmentInfo& info, ObjectWriter& out, const Heartbeat& heartbeat) {
  SegmentRecord record{.rows = info.rows, .id_pages = write_ids(tags, ids, shortcuts, info, out)};
  ColumnWriter columns(out, info.rows, shortcuts);
  Buffer<DirectoryEntry> directory;
  for (TagData& tag : tags) {
    heartbeat();
    const bool is_id = std::ranges::count(ids, tag.name) > 0;
    directory.push_back({checksum(tag.name), columns.write(std::exchange(tag.data, {}), tag.lengths, is_id)});
  }
  std::ranges::sort(directory, {}, &DirectoryEntry::name_checksum);
  if (std::ranges::adjacent_find(directory, {}, &DirectoryEntry::name_checksum) != directory.end()) {
    fail(ErrorCode::kUnsupported, "two tags would be stored under one name; leave one out with --tags");
  }
  record.directory = out.add(bytes_of(directory));
  return encode(record);
}

void append_segment(std::span<TagData> tags, const std::vector<std::string>& ids, std::uint32_t rows,
                    std::string& bytes) {
  ObjectWriter out(storage::upload_to(bytes), kSegmentMagic);
  SegmentInfo info{.rows = rows};
  out.finish(write_segment(tags, ids, Shortcuts::kWithout, info, out, [] {}));
}

}  // namespace skimdex::tag_index
