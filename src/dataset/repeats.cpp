// The verbs that look for one id in several places.
#include <fmt/ranges.h>

#include "execute/fingerprints.h"
#include "execute/remote.h"

namespace skimdex {
namespace {

void require_whole(const Cut& cut) {
  if (cut.shard.count != 1) fail(ErrorCode::kBadRequest, "ids cannot be compared in shards, since copies lie anywhere");
}

/// The fields that both datasets have: a lumi block that only one knows is left out.
std::array<IdFields, 2> shared_fields(const Snapshot& first, const Snapshot& second) {
  std::array fields{all_id_fields(first), all_id_fields(second)};
  if (fields[0].size() == fields[1].size()) return fields;
  if (std::min(fields[0].size(), fields[1].size()) == 1) {
    fail(ErrorCode::kBadRequest, "ids of the form {} cannot be compared with ids of the form {}",
         fmt::join(first.manifest().settings.ids, ":"), fmt::join(second.manifest().settings.ids, ":"));
  }
  for (IdFields& own : fields) own = {own.front(), own.back()};
  return fields;
}

Presence presence_of(const Sighting& event) {
  return event.is_on_both_sides ? Presence::kInBoth
         : event.side == 0      ? Presence::kOnlyInFirst
                                : Presence::kOnlyInSecond;
}

Comparison compare_ids(std::array<Dataset::State*, 2> states, const Cut& cut, std::optional<Presence> shown,
                       const std::vector<std::string>& columns, const RowVisitor& visitor, const RunOptions& run) {
  require_whole(cut);
  std::array<Query, 2> queries{Query(*states[0], run), Query(*states[1], run)};
  const std::size_t shown_side = shown == Presence::kOnlyInSecond ? 1 : 0;
  const std::vector<RowColumn> row = row_columns(queries[shown_side].snapshot(), columns);
  queries[shown_side].require_readable(row);
  std::array sets{EventSet(queries[0].snapshot()), EventSet(queries[1].snapshot())};
  const std::array<IdFields, 2> fields = shared_fields(queries[0].snapshot(), queries[1].snapshot());
  std::array selections{queries[0].selection(cut), queries[1].selection(cut)};
  IdGroups groups({{sets.data(), fields[0]}, {&sets[1], fields[1]}});
  std::vector<std::string> further;
  std::ranges::set_intersection(further_id_fields(queries[0]), further_id_fields(queries[1]),
                                std::back_inserter(further));
  if (!further.empty()) groups.use_fingerprints();
  for (std::size_t side = 0; side < 2; ++side) {
    const auto feed = [&](const MatchVisitor& take) { queries[side].for_each(cut, selections[side], take); };
    add_events(queries[side], feed, further, groups, side);
  }
  std::array<std::uint64_t, 3> ids{};
  groups.finish(run, [&](std::span<const Sighting> sightings) {
    for (const Sighting& event : sightings) {
      const Presence presence = presence_of(event);
      if (presence == Presence::kInBoth && event.side == 1) continue;
      ids[static_cast<std::size_t>(presence)] += event.is_first ? 1 : 0;
      if (presence == shown) sets[event.side].add(event.slot, event.row);
    }
  });
  if (shown)
    queries[shown_side].emit_rows(row, [&](const MatchVisitor& take) { sets[shown_side].for_each(take); }, visitor);
  for (Query& query : queries) query.finish();
  return {ids[0], ids[1], ids[2]};
}

/// Adds the events that share an id to `copies`, and returns the number of those ids.
std::uint64_t find_repeats(Query& query, const Cut& cut, EventSet& copies) {
  const IdFields fields = all_id_fields(query.snapshot());
  Selection selection = query.selection(cut);
  const std::vector<std::string> further = further_id_fields(query);
  if (!query.workers().has_dask_cluster() || !selection.can_run_on_farm() || !further.empty()) {
    IdGroups groups({{&copies, fields}});
    if (!further.empty()) groups.use_fingerprints();
    add_events(query, [&](const MatchVisitor& take) { query.for_each(cut, selection, take); }, further, groups);
    return groups.finish_with_repeats(query.run(), [&](const Sighting& event) { copies.add(event.slot, event.row); });
  }
  std::uint64_t ids = 0;
  std::uint64_t events_without_id = 0;
  FarmQueue queue(query.snapshot(), cut, query.workers());
  for (const IdSlice& slice : divide_ids(query.snapshot(), query.workers().capacity())) {
    queue.submit(RepeatsWork{slice}, [&](const RepeatsWork::Answer& answer) {
      ids += answer.ids;
      events_without_id += answer.events_without_id;
      selection.note(answer.remarks);
      for (const std::uint64_t place : answer.places) copies.add(place / kBlockRows, place % kBlockRows);
    });
  }
  queue.finish();
  query.note(selection);
  notify_of_missing_ids(events_without_id, query.run());
  return ids;
}

}  // namespace

std::uint64_t Dataset::duplicates(const Cut& cut, const std::vector<std::string>& columns, const RowVisitor& visitor,
                                  const RunOptions& run) const {
  if (state_->remote) return state_->remote->rows({RowsCall::Verb::kDuplicates, cut, {}, columns}, visitor, run).count;
  require_whole(cut);
  Query query(*state_, run);
  query.accept_versions();
  std::vector<RowColumn> row = row_columns(query.snapshot(), columns);
  // The id is what these rows are about, so it comes before file and entry.
  if (columns.empty()) std::ranges::rotate(row, row.begin() + 2);
  EventSet copies(query.snapshot());
  const std::uint64_t ids = find_repeats(query, cut, copies);
  query.emit_rows(row, [&](const MatchVisitor& take) { copies.for_each(take); }, visitor);
  query.finish();
  return ids;
}

Comparison Dataset::compare(const Dataset& second, const Cut& cut, const RunOptions& run) const {
  return compare_ids({state_.get(), second.state_.get()}, cut, std::nullopt, {}, {}, run);
}

Comparison Dataset::compare(const Dataset& second, const Cut& cut, Presence shown,
                            const std::vector<std::string>& columns, const RowVisitor& visitor,
                            const RunOptions& run) const {
  return compare_ids({state_.get(), second.state_.get()}, cut, shown, columns, visitor, run);
}

}  // namespace skimdex
