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
  const std::vector<tag_index::Extent>& extents = snapshot.manifest().extents;
  for (std::size_t i = 0; i < extents.size(); i += extents.size() / kMaxExtentsToLookAt + 1) {
    if (tag_index::specialised({.op = expr::Op::kColumn, .text = doubt.column}, snapshot, extents[i].schema, true).op !=
        expr::Op::kTag)
      continue;
    const std::shared_ptr<const tag_index::Segment> segment = snapshot.segment(extents[i].segment);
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
