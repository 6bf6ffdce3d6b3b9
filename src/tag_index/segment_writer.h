#pragma once

#include "tag_index/column_writer.h"
#include "tag_index/tag_set.h"

namespace skimdex::tag_index {

/// Writes `tags`, which it empties, as a segment. `ids` name those that get the id table. Returns the segment's root,
/// for ObjectWriter::finish(), and sets the ids of `info`, whose rows must be set.
std::string write_segment(std::span<TagData> tags, const std::vector<std::string>& ids, Shortcuts shortcuts,
                          SegmentInfo& info, ObjectWriter& out, const Heartbeat& heartbeat);

/// Like write_segment(), but appends the whole segment to `bytes`, without shortcuts.
void append_segment(std::span<TagData> tags, const std::vector<std::string>& ids, std::uint32_t rows,
                    std::string& bytes);

}  // namespace skimdex::tag_index
