#include "execute/executor.h"

#include "base/report.h"
#include "execute/dask_executor.h"
#include "execute/row_records.h"
#include "execute/served_executor.h"

namespace skimdex::execute {
namespace {

/// Keeps a plan that names its events within some 2 MB, which a server accepts by default.
constexpr std::uint64_t kMaxGivenEvents = 1 << 19;
constexpr std::size_t kMaxGivenBlocks = 1 << 16;

RunOptions with_scheduler_if(bool uses_cluster, RunOptions options) {
  if (!uses_cluster) options.scheduler.clear();
  return options;
}

}  // namespace

std::unique_ptr<Executor> Executor::of(const OpenDataset& dataset, const RunOptions& options) {
  if (dataset.remote) return std::make_unique<ServedExecutor>(dataset, options);
  // No other machine sees the description of files that are read directly.
  if (!options.scheduler.empty() && !dataset.bare_files) return std::make_unique<DaskExecutor>(dataset, options);
  return std::make_unique<LocalExecutor>(dataset, options);
}

Executor::Executor(const OpenDataset& dataset, const RunOptions& options, bool uses_cluster)
    : dataset_(dataset),
      options_(options),
      workers_(with_scheduler_if(uses_cluster, options), &dataset.resources->workers, dataset.before_workers),
      cache_(options, dataset.resources->pieces) {}

Plan Executor::plan_for(const Cut& cut) const { return {.cut = cut, .language = snapshot().added_language()}; }

PlanResult Executor::run(Plan plan, const query::BatchVisitor& visitor) {
  plan.language = snapshot().added_language();
  plan.events = events_;
  plan.warns_of_versions &= warns_of_versions_;
  return execute(plan, visitor);
}

void Executor::for_each_match(const Cut& cut, const query::MatchVisitor& visitor) {
  run({.cut = cut, .listing = Listing()}, [&](Rows::Data& batch) { visitor(batch.matches); });
}

void Executor::for_each_row(const EventChoice& events, const std::vector<std::string>& columns,
                            const query::BatchVisitor& visitor, Reader reader) {
  list_events(events, {.columns = columns, .needs_places = true, .warns_of_changed_files = reader == Reader::kUser},
              visitor);
}

void Executor::for_each_batch(const EventChoice& events, const output::TableLayout& table,
                              const std::function<void(TypedBatch&&)>& visitor) {
  output::TableFiller filler(table);
  Listing listing{.columns = std::vector<std::string>(), .parts = table.requests()};
  listing.warns_of_changed_files = std::holds_alternative<Cut>(events);
  list_events(events, std::move(listing), [&](const Rows::Data& rows) {
    filler.add(rows);
    if (!filler.is_full()) return;
    if (rows.matches.file != nullptr)
      report_progress(options_, "reading", rows.matches.file_number, snapshot().manifest().file_numbers);
    visitor(filler.take());
  });
  if (TypedBatch last = filler.take(); last.rows > 0) visitor(std::move(last));
}

void Executor::list_events(const EventChoice& events, Listing listing, const query::BatchVisitor& visitor) {
  Plan plan{.listing = std::move(listing)};
  if (const auto* cut = std::get_if<Cut>(&events)) {
    plan.cut = *cut;
    run(plan, visitor);
    return;
  }
  plan.listing->events = Listing::Events::kGiven;
  std::vector<EncodedMatches>& given = plan.listing->given;
  std::uint64_t given_events = 0;
  std::get<const query::EventSet*>(events)->for_each([&](const query::Matches& matches) {
    if (given_events >= kMaxGivenEvents || given.size() >= kMaxGivenBlocks) {
      run(plan, visitor);
      given.clear();
      given_events = 0;
    }
    given.push_back(encode_matches(matches));
    given_events += matches.rows.size();
  });
  run(plan, visitor);
}

void Executor::require_valid(const Cut& cut) { std::ignore = query::Selection(snapshot(), cut, workers_); }

}  // namespace skimdex::execute
