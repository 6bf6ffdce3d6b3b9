#include "query/doubts.h"

#include "expr/binder.h"
#include "tag_index/plan.h"
#include "tag_index/segment.h"

namespace skimdex::query {
namespace {

/// A notice is not worth opening every segment of a large dataset.
constexpr std::size_t kMaxExtentsToLookAt = 16;

bool stands(const expr::Doubt& doubt, const tag_index::Snapshot& snapshot) {
  if (doubt.column.empty()) return true;
  const bool has_few = snapshot.root().extents.summary.items <= kMaxExtentsToLookAt;
  const std::uint64_t step = has_few ? 0 : snapshot.events() / kMaxExtentsToLookAt + 1;
  for (std::uint64_t position = 0; position < snapshot.events();) {
    const tag_index::Extent& extent = snapshot.extent_at(position);
    position = std::max(extent.events().end, position + step);
    if (tag_index::specialised({.op = expr::Op::kColumn, .text = doubt.column}, snapshot, extent.schema, true).op !=
        expr::Op::kTag)
      continue;
    const std::shared_ptr<const tag_index::Segment> segment = snapshot.segment(extent.segment);
    const tag_index::StoredColumn& column = segment->column(doubt.column);
    const auto has = [&](const tag_index::Interval& interval) {
      return column.record().count > 0 && column.keys_in(interval);
    };
    if (doubt.least == doubt.greatest
            ? has({0, 0})
            : has({.high = doubt.least, .includes_high = false}) || has({.low = doubt.greatest, .includes_low = false}))
      return true;
  }
  return false;
}

}  // namespace

std::optional<std::string> notice_of_other_meaning(const std::string& text, const tag_index::Snapshot& snapshot) {
  for (const expr::Doubt& doubt : expr::doubts_about(text, snapshot.catalog())) {
    if (stands(doubt, snapshot))
      return expr::with_caret(text, doubt.place,
                              doubt.text + (doubt.is_about_root ? "; --dialect gives its answer" : ""));
  }
  return std::nullopt;
}

}  // namespace skimdex::query
