// Matches the ids of two datasets.
#include <fmt/ranges.h>

#include "dataset/access.h"
#include "execute/fingerprints.h"

namespace skimdex {
namespace {

/// Returns the id fields that both datasets have: a lumi block that only one knows is left out.
std::array<tag_index::IdFields, 2> shared_fields(const tag_index::Snapshot& first, const tag_index::Snapshot& second) {
  std::array fields{query::all_id_fields(first), query::all_id_fields(second)};
  if (fields[0].size() == fields[1].size()) return fields;
  if (std::min(fields[0].size(), fields[1].size()) == 1) {
    fail(ErrorCode::kBadRequest, "ids of the form {} cannot be compared with ids of the form {}",
         fmt::join(first.manifest().settings.ids, ":"), fmt::join(second.manifest().settings.ids, ":"));
  }
  for (tag_index::IdFields& own : fields) own = {own.front(), own.back()};
  return fields;
}

Presence presence_of(const query::IdOccurrence& event) {
  return event.is_on_both_sides ? Presence::kInBoth
         : event.side == 0      ? Presence::kOnlyInFirst
                                : Presence::kOnlyInSecond;
}

Comparison compare_ids(const execute::OpenDataset& first, const execute::OpenDataset& second, const Cut& cut,
                       std::optional<Presence> shown, const std::vector<std::string>& columns,
                       const RowVisitor& visitor, const RunOptions& run) {
  execute::require_no_shard(cut);
  const std::array executors{execute::Executor::of(first, run), execute::Executor::of(second, run)};
  const std::size_t shown_side = shown == Presence::kOnlyInSecond ? 1 : 0;
  // Report invalid columns before any work is done.
  std::ignore = query::row_columns(executors[shown_side]->snapshot(), columns);
  const std::array<tag_index::IdFields, 2> fields = shared_fields(*first.snapshot, *second.snapshot);
  for (const auto& executor : executors) executor->require_valid(cut);

  std::array sets{query::EventSet(*first.snapshot), query::EventSet(*second.snapshot)};
  query::IdGroups groups({{first.snapshot.get(), fields[0]}, {second.snapshot.get(), fields[1]}});
  std::vector<std::string> further;
  std::ranges::set_intersection(execute::further_id_fields(*first.snapshot),
                                execute::further_id_fields(*second.snapshot), std::back_inserter(further));
  if (!further.empty()) groups.use_fingerprints();
  for (std::size_t side = 0; side < 2; ++side) execute::add_events(*executors[side], cut, further, groups, side);

  std::array<std::uint64_t, 3> ids{};
  groups.finish(run, [&](std::span<const query::IdOccurrence> occurrences) {
    for (const query::IdOccurrence& event : occurrences) {
      const Presence presence = presence_of(event);
      if (presence == Presence::kInBoth && event.side == 1) continue;
      ids[static_cast<std::size_t>(presence)] += event.is_first ? 1 : 0;
      if (presence == shown) sets[event.side].add(event.slot, event.row);
    }
  });
  if (shown) {
    executors[shown_side]->for_each_row(
        &sets[shown_side], columns, [&](Rows::Data& batch) { visitor(Rows(batch)); }, execute::Executor::Reader::kUser);
  }
  for (const auto& executor : executors) executor->finish();
  return {ids[0], ids[1], ids[2]};
}

}  // namespace

Comparison Dataset::compare(const Dataset& second, const Cut& cut, const RunOptions& run) const {
  return compare_ids(state_->with_ids(run), second.state_->with_ids(run), cut, std::nullopt, {}, {}, run);
}

Comparison Dataset::compare(const Dataset& second, const Cut& cut, Presence shown,
                            const std::vector<std::string>& columns, const RowVisitor& visitor,
                            const RunOptions& run) const {
  return compare_ids(state_->with_ids(run), second.state_->with_ids(run), cut, shown, columns, visitor, run);
}

}  // namespace skimdex
