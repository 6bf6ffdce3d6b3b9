#include "execute/local_executor.h"

#include <fmt/ranges.h>

#include "base/report.h"
#include "base/text.h"
#include "base/waiting.h"
#include "execute/fingerprints.h"
#include "execute/row_records.h"
#include "expr/work_meter.h"
#include "ingest/check.h"
#include "query/doubts.h"
#include "query/id_search.h"
#include "query/row_maker.h"

namespace skimdex::execute {

PlanResult LocalExecutor::compute(const Plan& plan, const query::BatchVisitor& visitor) {
  const ScopedWaitCallback cancellable(options());
  PlanResult result;
  if (!plan.sinks.empty()) {
    SinkPass pass(snapshot(), plan, workers(), &cache(),
                  dataset().is_in_server ? kMaxStateBytesInServer : kMaxStateBytes);
    for (const std::string& text : pass.texts()) note_other_meaning(text);
    fill(plan, pass);
    result.states = std::move(pass.states);
    note(std::move(pass.notes));
  }
  if (plan.listing) list(plan, visitor, result);
  return result;
}

PlanResult LocalExecutor::execute(const Plan& plan, const query::BatchVisitor& visitor) {
  const ScopedWaitCallback cancellable(options());
  PlanResult result = compute(plan, visitor);
  note_other_meaning(plan.cut.text);
  for (const expr::Definition& definition : plan.language.definitions) note_other_meaning(definition.expression);
  const std::optional<std::string> warning =
      options().on_notice ? query::simulation_warning(plan.cut, snapshot()) : std::nullopt;
  if (warning) notes_.warnings.insert(*warning);
  note_mixed_versions(plan);
  return result;
}

std::uint64_t LocalExecutor::list_passing(const Plan& plan, const std::vector<query::RowColumn>& columns,
                                          const query::BatchVisitor& visitor) {
  query::Selection selection = select(plan);
  const auto feed = [&](const query::MatchVisitor& take) { selection.for_each(take); };
  try {
    const std::uint64_t listed = emit(*plan.listing, columns, feed, visitor);
    note(selection.notes());
    return listed;
  } catch (const std::exception&) {
    // The visitor may have had enough, and the notes hold for what it got.
    note(selection.notes());
    throw;
  }
}

void LocalExecutor::note_listed(const Listing& listing, std::uint64_t file_number) {
  const bool is_new = listed_files_.empty() || listed_files_.back().end != file_number + 1;
  if (is_new && listing.columns && listing.warns_of_changed_files && options().on_notice &&
      !std::ranges::binary_search(dataset().files_warned_of, file_number))
    add_range(listed_files_, {file_number, file_number + 1});
}

void LocalExecutor::list(const Plan& plan, const query::BatchVisitor& visitor, PlanResult& result) {
  const Listing& listing = *plan.listing;
  std::vector<query::RowColumn> columns = !listing.parts.empty() ? query::part_columns(snapshot(), listing.parts)
                                          : listing.columns      ? query::row_columns(snapshot(), *listing.columns)
                                                                 : std::vector<query::RowColumn>();
  for (const query::RowColumn& column : columns) note_other_meaning(column.text);
  const auto emit_all = [&](auto& events) {
    return emit(listing, columns, [&](const query::MatchVisitor& take) { events.for_each(take); }, visitor);
  };
  switch (listing.events) {
    case Listing::Events::kPassing: {
      result.listed = list_passing(plan, columns, visitor);
      return;
    }
    case Listing::Events::kDuplicates: {
      require_no_shard(plan.cut);
      // The id is what these rows are about, so by default it comes before file and entry.
      if (listing.columns && listing.columns->empty() && listing.parts.empty())
        std::ranges::rotate(columns, columns.begin() + 2);
      accept_versions();
      query::EventSet copies(snapshot());
      result.listed = find_duplicates(plan.cut, copies);
      emit_all(copies);
      return;
    }
    case Listing::Events::kWithIds: {
      const query::IdSearch search(snapshot(), listing.ids, options());
      result.listed = emit_all(search);
      search.notify_warnings(options(), listing.warns_of_copies);
      result.ids_not_found = search.not_found();
      return;
    }
    case Listing::Events::kGiven: {
      // A set puts them in dataset order, whatever order a client has sent.
      query::EventSet given(snapshot());
      for (const EncodedMatches& matches : listing.given) {
        const expr::Positions rows = decode_rows(snapshot(), matches, ErrorCode::kBadRequest);
        const std::size_t slot = query::EventSet::slot_of(snapshot().extent_at(matches.extent), matches.block);
        for (const std::uint32_t row : rows) given.add(slot, row);
        expr::note_work(rows.size());
      }
      result.listed = emit_all(given);
      return;
    }
  }
  fail(ErrorCode::kBadRequest, "a plan lists an unknown kind of events");
}

std::uint64_t LocalExecutor::emit(const Listing& listing, const std::vector<query::RowColumn>& columns,
                                  const Feed& feed, const query::BatchVisitor& visitor) {
  if (!listing.columns) {
    const std::vector<std::string> no_names;
    std::uint64_t events = 0;
    feed([&](const query::Matches& matches) {
      Rows::Data places{no_names, matches.rows.size(), {}, matches};
      events += places.size;
      visitor(places);
    });
    return events;
  }
  query::RowMaker rows(snapshot(), columns, workers(), visitor, &cache());
  feed([&](const query::Matches& matches) {
    note_listed(listing, matches.file_number);
    rows.add(matches);
  });
  const std::uint64_t count = rows.finish();
  notes_.bytes_read += rows.bytes_read();
  return count;
}

std::uint64_t LocalExecutor::find_duplicates(const Cut& cut, query::EventSet& copies) {
  query::IdGroups groups({{&snapshot(), query::all_id_fields(snapshot())}});
  const std::vector<std::string> further = further_id_fields(snapshot());
  if (!further.empty()) groups.use_fingerprints();
  add_events(*this, cut, further, groups);
  return groups.finish_with_repeats(options(),
                                    [&](const query::IdOccurrence& event) { copies.add(event.slot, event.row); });
}

void LocalExecutor::note_other_meaning(const std::string& text) {
  if (options().on_notice && !other_meaning_) other_meaning_ = query::notice_of_other_meaning(text, snapshot());
}

void LocalExecutor::note_mixed_versions(const Plan& plan) {
  const std::set<std::uint32_t> schemas = std::exchange(notes_.schemas_with_matches, {});
  const bool are_duplicates = plan.listing && plan.listing->events == Listing::Events::kDuplicates;
  if (!plan.warns_of_versions || are_duplicates || schemas.size() < 2) return;
  std::map<Labels, std::set<std::string>> by_group;
  for (const std::uint32_t schema : schemas) {
    const Labels& labels = snapshot().manifest().schemas.at(schema).labels;
    if (std::string version = expr::label_value(labels, expr::kVersionLabel); !version.empty())
      by_group[expr::select_labels(labels, plan.by)].insert(std::move(version));
  }
  for (auto& [group, versions] : by_group) {
    if (versions.size() > 1) mixed_versions_.merge(versions);
  }
}

std::vector<SkippedFile> LocalExecutor::check(CheckDepth depth) {
  return ingest::check_dataset(snapshot(), depth == CheckDepth::kAllBytes, workers());
}

void LocalExecutor::finish() {
  Executor::finish();
  if (!listed_files_.empty()) std::ignore = dataset().warn_of_changed(listed_files_, options());
  for (const std::string& warning : notes_.warnings) notify(options(), "{}", warning);
  if (other_meaning_) notify(options(), "{}", *other_meaning_);
  if (!mixed_versions_.empty()) {
    notify(options(), R"(warning: these events span the versions {}; a cut such as 'version == "{}"' keeps one)",
           join_some(std::vector(mixed_versions_.begin(), mixed_versions_.end())), *mixed_versions_.rbegin());
  }
  if (notes_.branches_read.empty()) return;
  const std::string tags = fmt::format("{}", fmt::join(notes_.branches_read, ","));
  if (!dataset().bare_files) {
    return notify(options(), "this cut read the files. To make its branches tags:\n  skimdex index {} --tags {}",
                  shell_quoted(dataset().name), shell_quoted(tags));
  }
  notify(options(),
         "this cut read the files. To answer it from an index:\n  skimdex index NAME.skx {} --tree {} --tags {}",
         shell_quoted(dataset().name), shell_quoted(snapshot().manifest().settings.tree),
         shell_quoted(fmt::format("{},{}", tag_index::kDefaultTags, tags)));
}

}  // namespace skimdex::execute
