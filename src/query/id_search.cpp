#include "query/id_search.h"

#include <fmt/ranges.h>

#include <ranges>

#include "base/report.h"
#include "base/text.h"
#include "query/id_groups.h"
#include "tag_index/event_filter.h"
#include "tag_index/id_table.h"
#include "tag_index/segment.h"
#include "tasks/parallel.h"

namespace skimdex::query {
namespace {

/// Bounds the extents that are held at once.
constexpr std::size_t kSegmentsInWave = 1024;

EventIds parse_for(const std::string& text, const std::vector<std::string>& columns) {
  try {
    const EventIds ids = parse_event_ids(text);
    if (ids.first.size == columns.size() || (ids.first.size == 2 && columns.size() == 3)) return ids;
    fail(ErrorCode::kBadRequest, "this dataset's ids are {}", fmt::join(columns, ":"));
  } catch (const Error& error) {
    fail(ErrorCode::kBadRequest, "the id '{}': {}", text.substr(0, 100), error.what());
  }
}

/// Returns the field of `id` for one of the dataset's id columns, or nothing if `id` omits that lumi block.
std::optional<expr::Wide> field_for(const EventId& id, std::size_t column, std::size_t columns) {
  if (column + 1 == columns) return id.event();
  return column == 0 || id.size == columns ? std::optional(id.fields[column]) : std::nullopt;
}

bool has_event_within(const EventId& id, std::span<const tag_index::IdColumn> bounds) {
  return id.event() >= bounds.back().least && id.event() <= bounds.back().greatest;
}

}  // namespace

IdSearch::IdSearch(const tag_index::Snapshot& snapshot, const std::vector<std::string>& ids, const RunOptions& run)
    : snapshot_(snapshot), current_ids_(snapshot), found_(snapshot) {
  const tag_index::Manifest& manifest = snapshot.manifest();
  const std::size_t fields = all_id_fields(snapshot).size();
  for (const std::string& text : ids) {
    const EventIds parsed = parse_for(text, manifest.settings.ids);
    if (parsed.is_range()) ranges_[given_.size()] = {parsed.last};
    if (!parsed.is_range()) wanted_.push_back(parsed.first);
    given_.push_back(parsed.first);
  }
  std::ranges::sort(wanted_);
  wanted_.erase(std::unique(wanted_.begin(), wanted_.end()), wanted_.end());

  current_ids_.for_each_without([&](const tag_index::Extent& extent) { unsearched_events_ += extent.rows; });
  search_ids(run);
  for (std::size_t size = 2; size <= fields; ++size) search_ranges(size, run);
}

EntryRange IdSearch::wanted_within(std::span<const tag_index::IdColumn> bounds) const {
  const auto first_field = [](const EventId& id) { return id.fields[0]; };
  const auto place_of = [&](auto id) { return static_cast<std::uint64_t>(id - wanted_.begin()); };
  return {place_of(std::ranges::lower_bound(wanted_, bounds[0].least, {}, first_field)),
          place_of(std::ranges::upper_bound(wanted_, bounds[0].greatest, {}, first_field))};
}

void IdSearch::search_ids(const RunOptions& run) {
  match_counts_.resize(wanted_.size());
  // The extents of each segment. Those of one segment follow each other, unless files between them were indexed again.
  std::vector<std::vector<tag_index::Extent>> wave;
  const auto search_wave = [&] {
    std::vector<std::vector<Hit>> hits(wave.size());
    tasks::parallel_for_each(wave.size(), run, [&](std::size_t i) { hits[i] = search(wave[i]); });
    for (const Hit& hit : hits | std::views::join) {
      found_.add(hit.slot, hit.row);
      ++match_counts_[hit.id];
    }
    wave.clear();
  };
  const auto add = [&](const tag_index::Extent& extent) {
    if (!current_ids_.are(extent.segment.ids)) return;
    if (wave.empty() || wave.back()[0].segment.name != extent.segment.name) {
      if (wave.size() == kSegmentsInWave) search_wave();
      wave.emplace_back();
    }
    wave.back().push_back(extent);
  };
  snapshot_.for_each_extent(add, kAllEvents, [&](std::uint32_t, std::span<const tag_index::IdColumn> bounds) {
    if (!current_ids_.are(bounds)) return bounds.empty();
    const EntryRange places = wanted_within(bounds);
    return std::ranges::any_of(std::views::iota(places.begin, std::max(places.begin, places.end)),
                               [&](std::uint64_t place) { return has_event_within(wanted_[place], bounds); });
  });
  search_wave();
}

void IdSearch::search_ranges(std::size_t size, const RunOptions& run) {
  std::vector<tag_index::IdRange> asked;
  for (const auto& [place, range] : ranges_) {
    if (range.last.size == size) asked.push_back({given_[place].fields, range.last.fields});
  }
  if (asked.empty()) return;
  std::ranges::sort(asked, {}, &tag_index::IdRange::first);
  const std::size_t columns = snapshot_.manifest().settings.ids.size();
  const tag_index::IdRanges all(size == 2 ? tag_index::IdFields{0, columns - 1} : tag_index::IdFields{0, 1, 2}, asked);
  const auto last_start_by = [&](const tag_index::Id& id) {
    return std::ranges::upper_bound(asked, id, {}, &tag_index::IdRange::first) - asked.begin() - 1;
  };

  // For each range, find the smallest existing id at or after its start. The range is empty unless it holds that id.
  constexpr tag_index::Id kNone{expr::kMaxInteger + 1};
  std::vector<tag_index::Id> least(asked.size(), kNone);
  std::mutex mutex;
  const std::vector<const tag_index::Extent*> extents = snapshot_.extents(
      kAllEvents, [&](std::uint32_t, std::span<const tag_index::IdColumn> bounds) { return all.may_overlap(bounds); });
  tasks::parallel_for_each(extents.size(), run, [&](std::size_t place) {
    const tag_index::Extent& extent = *extents[place];
    if (!current_ids_.are(extent.segment.ids)) return;
    const tag_index::ScanPlan plan{.ids = &all};
    tag_index::IdReader reader(snapshot_, extent.segment, all.fields());
    const tag_index::RowRange whole = rows_within(extent, kAllEvents);
    tag_index::Scanner scanner(snapshot_, plan, whole);
    for (std::uint32_t block = whole.first_block(); block < whole.end_block(); ++block) {
      const tag_index::Mask mask = scanner.scan(block);
      if (mask.empty()) continue;
      found_.add(EventSet::slot_of(extent, block), mask);
      expr::Positions rows(tag_index::count_bits(mask) + 8);
      rows.resize(tag_index::positions_of(mask, rows.data()));
      const std::size_t count = reader.load(block, rows).size();
      const std::scoped_lock lock(mutex);
      for (std::size_t i = 0; i < count; ++i) {
        const tag_index::Id id = reader.at(i);
        tag_index::Id& known = least.at(last_start_by(id));
        known = std::min(known, id);
      }
    }
  });
  for (std::size_t i = least.size() - 1; i > 0; --i) least[i - 1] = std::min(least[i - 1], least[i]);
  for (auto& [place, range] : ranges_) {
    if (range.last.size == size) range.is_found = least[last_start_by(given_[place].fields)] <= range.last.fields;
  }
}

std::vector<std::size_t> IdSearch::candidates_in(const tag_index::SegmentInfo& segment) const {
  const std::string filter = segment.filter_page.object == 0
                                 ? ""
                                 : snapshot_.pages().read(segment.filter_page, tag_index::PageReader::Access::kInOrder);
  std::vector<std::size_t> places;
  for (auto [place, end] = wanted_within(segment.ids); place < end; ++place) {
    const EventId& id = wanted_[place];
    if (has_event_within(id, segment.ids) && tag_index::may_have_event(filter, segment.ids.back(), id.event()))
      places.push_back(place);
  }
  return places;
}

std::vector<IdSearch::Hit> IdSearch::search(std::span<const tag_index::Extent> extents) const {
  const tag_index::SegmentInfo& info = extents[0].segment;
  const std::vector<tag_index::IdColumn>& columns = info.ids;
  const std::vector<std::size_t> candidates = candidates_in(info);
  if (candidates.empty()) return {};

  const std::shared_ptr<const tag_index::Segment> segment = snapshot_.segment(info);
  tag_index::TagLoader tags;
  const auto holds = [&](std::uint32_t row, const EventId& id) {
    const std::array in_block{row % tag_index::kBlockRows};
    for (std::size_t column = columns.size(); column-- > 0;) {
      const std::optional<expr::Wide> field = field_for(id, column, columns.size());
      if (!field) continue;
      const std::string& tag = columns[column].tag;
      if (tags.load(segment->column(tag), row / tag_index::kBlockRows, in_block).number(0) !=
          static_cast<expr::Exact>(*field))
        return false;
      if (tag_index::is_derived_tag(tag) &&
          tags.load(segment->column(tag_index::presence_tag(tag)), row / tag_index::kBlockRows, in_block).number(0) ==
              0)
        return false;
    }
    return true;
  };
  std::vector<Hit> hits;
  const auto try_row = [&](std::uint32_t row, std::size_t id) {
    if (!holds(row, wanted_[id])) return;
    // Rows of files that were renewed or removed lie in no extent.
    for (const tag_index::Extent& extent : extents) {
      if (row - extent.first_row >= extent.rows) continue;
      hits.push_back({EventSet::slot_of(extent, row / tag_index::kBlockRows), row % tag_index::kBlockRows, id});
    }
  };

  if (segment->record().id_pages.size == 0) {
    const bool has_run = columns.size() > 1;
    tag_index::IdReader reader(snapshot_, info,
                               has_run ? tag_index::IdFields{0, columns.size() - 1} : tag_index::IdFields{0});
    for (const std::size_t id : candidates) {
      const EntryRange rows = reader.bisect({wanted_[id].fields[0], has_run ? wanted_[id].event() : 0});
      for (std::uint64_t row = rows.begin; row < rows.end; ++row) try_row(row, id);
    }
    return hits;
  }
  std::vector<std::pair<std::uint64_t, std::size_t>> hashes;
  hashes.reserve(candidates.size());
  for (const std::size_t id : candidates)
    hashes.emplace_back(tag_index::id_hash(columns.size() > 1 ? wanted_[id].fields[0] : 0, wanted_[id].event()), id);
  std::ranges::sort(hashes);
  tag_index::IdTable table(segment->object(), segment->record());
  expr::Positions rows;
  for (const auto& [hash, id] : hashes) {
    rows.clear();
    table.find(hash, rows);
    for (const std::uint32_t row : rows) try_row(row, id);
  }
  return hits;
}

std::vector<std::string> IdSearch::not_found() const {
  std::vector<std::string> texts;
  std::vector<bool> is_listed(wanted_.size());
  for (std::size_t place = 0; place < given_.size(); ++place) {
    const EventId& id = given_[place];
    if (const auto range = ranges_.find(place); range != ranges_.end()) {
      if (!range->second.is_found) texts.push_back(EventIds{id, range->second.last}.text());
      continue;
    }
    const std::size_t index = std::ranges::lower_bound(wanted_, id) - wanted_.begin();
    if (match_counts_[index] == 0 && !is_listed[index]) texts.push_back(id.text());
    is_listed[index] = true;
  }
  return texts;
}

void IdSearch::notify_warnings(const RunOptions& run, bool gives_all_copies) const {
  std::vector<std::string> repeated;
  for (std::size_t i = 0; i < wanted_.size(); ++i) {
    if (match_counts_[i] > 1) repeated.push_back(fmt::format("{} has {} places", wanted_[i].text(), match_counts_[i]));
  }
  const std::vector<tag_index::SchemaRow>& schemas = snapshot_.manifest().schemas;
  const auto is_other_sample = [&](const tag_index::SchemaRow& each) {
    return expr::sample_of(each.labels) != expr::sample_of(schemas[0].labels);
  };
  if (gives_all_copies && !repeated.empty()) {
    notify(run, "{}, of which all copies are given: {}",
           std::ranges::any_of(schemas, is_other_sample)
               ? "ids that come again, perhaps in another sample, kind or version"
               : "duplicate ids",
           join_some(repeated));
  }
  if (unsearched_events_ > 0) {
    notify(run, "warning: {} could not be searched, since their files were indexed without the id columns {}",
           counted(unsearched_events_, "event"), join_some(snapshot_.manifest().settings.ids));
  }
}

}  // namespace skimdex::query
