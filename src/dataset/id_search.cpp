#include "dataset/id_search.h"

#include <fmt/ranges.h>

#include "base/report.h"
#include "base/text.h"
#include "dataset/parallel.h"
#include "expr/binder.h"
#include "index/id_table.h"
#include "index/segment.h"

namespace skimdex {
namespace {

EventId parse_for(const std::string& text, const std::vector<std::string>& columns) {
  try {
    const EventId id = parse_event_id(text);
    if (id.size == columns.size() || (id.size == 2 && columns.size() == 3)) return id;
    fail(ErrorCode::kBadRequest, "this dataset's ids are {}", fmt::join(columns, ":"));
  } catch (const Error& error) {
    fail(ErrorCode::kBadRequest, "the id '{}': {}", text.substr(0, 100), error.what());
  }
}

/// The field of `id` for a column of the dataset's ids; nothing for a lumi block that it leaves out.
std::optional<Wide> field_for(const EventId& id, std::size_t column, std::size_t columns) {
  if (column + 1 == columns) return id.event();
  return column == 0 || id.size == columns ? std::optional(id.fields[column]) : std::nullopt;
}

}  // namespace

IdSearch::IdSearch(const Snapshot& snapshot, const std::vector<std::string>& ids, const RunOptions& run)
    : snapshot_(snapshot) {
  const Manifest& manifest = snapshot.manifest();
  const std::vector<std::string>& columns = manifest.settings.ids;
  if (columns.empty()) {
    fail(ErrorCode::kBadRequest,
         "no id columns are known; name them with `skimdex index DATASET --id RUN[,LUMI],EVENT`");
  }
  for (const std::string& text : ids) given_.push_back(parse_for(text, columns));
  wanted_ = given_;
  std::ranges::sort(wanted_);
  wanted_.erase(std::unique(wanted_.begin(), wanted_.end()), wanted_.end());

  std::vector<std::string> tags;
  tags.reserve(columns.size());
  for (const std::string& name : columns) {
    tags.push_back(snapshot.catalog().knows(name) ? compile_name(name, snapshot.catalog()).text : name);
  }
  std::vector<std::vector<std::uint32_t>> extents(manifest.segments.size());
  for (std::uint32_t i = 0; i < manifest.extents.size(); ++i) {
    const Extent& extent = manifest.extents[i];
    if (std::ranges::equal(manifest.segments[extent.segment].ids, tags, {}, &IdColumn::tag)) {
      extents[extent.segment].push_back(i);
    } else {
      unsearched_events_ += extent.rows;
    }
  }
  std::vector<std::vector<Hit>> found(extents.size());
  parallel_for_each(extents.size(), run, [&](std::size_t segment) {
    if (!extents[segment].empty()) found[segment] = search(segment, extents[segment]);
  });
  for (const std::vector<Hit>& some : found) hits_.insert(hits_.end(), some.begin(), some.end());
  std::ranges::sort(hits_);
  places_.resize(wanted_.size());
  for (const Hit& hit : hits_) ++places_[hit.id];
}

std::vector<IdSearch::Hit> IdSearch::search(std::uint32_t segment_index, std::span<const std::uint32_t> extents) const {
  const std::vector<IdColumn>& columns = snapshot_.manifest().segments[segment_index].ids;
  const auto first_field = [](const EventId& id) { return id.fields[0]; };
  std::vector<std::pair<std::uint64_t, std::size_t>> hashes;
  for (auto id = std::ranges::lower_bound(wanted_, columns[0].least, {}, first_field);
       id != wanted_.end() && first_field(*id) <= columns[0].greatest; ++id) {
    if (id->event() < columns.back().least || id->event() > columns.back().greatest) continue;
    hashes.emplace_back(id_hash(id->size > 1 ? id->fields[0] : 0, id->event()), id - wanted_.begin());
  }
  if (hashes.empty()) return {};
  std::ranges::sort(hashes);

  const std::shared_ptr<const Segment> segment = snapshot_.segment(segment_index);
  IdTable table(segment->object(), segment->record());
  TagLoader tags;
  const auto holds = [&](std::uint32_t row, const EventId& id) {
    const std::array in_block{row % kBlockRows};
    for (std::size_t column = columns.size(); column-- > 0;) {
      const std::optional<Wide> field = field_for(id, column, columns.size());
      if (!field) continue;
      const std::string& tag = columns[column].tag;
      if (tags.load(segment->column(tag), row / kBlockRows, in_block).number(0) != static_cast<Exact>(*field))
        return false;
      if (is_derived_tag(tag) &&
          tags.load(segment->column(presence_tag(tag)), row / kBlockRows, in_block).number(0) == 0)
        return false;
    }
    return true;
  };
  std::vector<Hit> hits;
  Positions rows;
  for (const auto& [hash, id] : hashes) {
    rows.clear();
    table.find(hash, rows);
    for (const std::uint32_t row : rows) {
      if (!holds(row, wanted_[id])) continue;
      // Rows of files that were renewed or removed lie in no extent.
      for (const std::uint32_t index : extents) {
        const Extent& extent = snapshot_.manifest().extents[index];
        if (row - extent.first_row < extent.rows) hits.push_back({index, row, id});
      }
    }
  }
  return hits;
}

void IdSearch::for_each(const MatchVisitor& visitor) const {
  FileSplitter splitter(snapshot_);
  Positions rows;
  for (auto hit = hits_.begin(); hit != hits_.end(); rows.clear()) {
    const Hit first = *hit;
    for (; hit != hits_.end() && hit->extent == first.extent && hit->row / kBlockRows == first.row / kBlockRows;
         ++hit) {
      if (rows.empty() || rows.back() != hit->row % kBlockRows) rows.push_back(hit->row % kBlockRows);
    }
    splitter.split(snapshot_.manifest().extents[first.extent], first.row / kBlockRows, rows, visitor);
  }
}

std::vector<std::string> IdSearch::not_found() const {
  std::vector<std::string> texts;
  std::vector<bool> is_listed(wanted_.size());
  for (const EventId& id : given_) {
    const std::size_t index = std::ranges::lower_bound(wanted_, id) - wanted_.begin();
    if (places_[index] == 0 && !is_listed[index]) texts.push_back(id.text());
    is_listed[index] = true;
  }
  return texts;
}

void IdSearch::notify_doubts(const RunOptions& run) const {
  std::vector<std::string> repeated;
  for (std::size_t i = 0; i < wanted_.size(); ++i) {
    if (places_[i] > 1) repeated.push_back(fmt::format("{} has {} places", wanted_[i].text(), places_[i]));
  }
  if (!repeated.empty()) notify(run, "duplicate ids, of which all copies are given: {}", join_some(repeated));
  if (unsearched_events_ > 0) {
    notify(run, "warning: {} could not be searched, since their files were indexed without the id columns {}",
           counted(unsearched_events_, "event"), join_some(snapshot_.manifest().settings.ids));
  }
}

}  // namespace skimdex
