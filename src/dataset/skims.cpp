// The verbs that copy events into one file for each cut.
#include "dataset/access.h"
#include "output/outputs.h"
#include "query/dataset_share.h"
#include "query/scope.h"
#include "skim/duplicate_filter.h"
#include "skim/skim_sources.h"
#include "skim/skim_writer.h"

namespace skimdex {
namespace {

/// Writes one output for each cut. With no `outputs`, it only fetches the events of a single cut. `files` are the files
/// in scope, which must be the same for all cuts.
std::vector<SkimReport> copy_passing(execute::Executor& executor, std::span<const Cut> cuts,
                                     const std::vector<std::uint64_t>& files, std::vector<std::string> outputs,
                                     const SkimOptions& options) {
  executor.accept_versions();
  for (const Cut& cut : cuts) executor.require_valid(cut);
  for (const std::string& output : outputs) output::require_matching_extension(output, output::FileFormat::kRoot);
  output::OutputGuard guard(executor.snapshot());
  for (const std::string& output : outputs) guard.check(output, options.force);

  std::vector<skim::SkimSource> sources = skim::skim_sources(executor.snapshot(), files);
  std::vector<skim::SelectionRecord> selections(cuts.size());
  std::vector<skim::SkimWriter::Target> targets;
  for (std::size_t i = 0; i < cuts.size(); ++i) {
    const query::DatasetShare share = query::share_of_shard(executor.snapshot(), cuts[i].shard);
    if (i == 0 || share.files != targets.back().share.files) skim::require_unchanged(executor, sources, share);
    selections[i].step = skim::skim_step(executor.dataset(), cuts[i], options);
    targets.push_back({outputs.empty() ? "" : outputs[i], share, &selections[i]});
  }
  skim::SkimPlan plan(executor, std::move(sources), options, targets[0].path);
  skim::SkimWriter writer(executor, plan, std::move(targets), options.output, options.force);
  std::vector<std::optional<skim::DuplicateFilter>> filters(cuts.size());
  for (std::size_t i = 0; i < cuts.size(); ++i) {
    if (options.unique)
      selections[i].overcounted_files = filters[i].emplace(executor, cuts[i], options.best).overcounted_files();
    executor.for_each_match(cuts[i], filters[i] ? filters[i]->before(writer.adding_to(i)) : writer.adding_to(i));
  }
  std::vector<SkimReport> reports = writer.commit();
  plan.notify_changes(outputs);
  if (!outputs.empty()) plan.notify_versions();
  for (std::size_t i = 0; i < cuts.size(); ++i) {
    reports[i].bytes_read += executor.bytes_read();
    const query::EventRange events = query::share_of_shard(executor.snapshot(), cuts[i].shard).events;
    if (filters[i]) reports[i].duplicates_dropped = filters[i]->report_dropped(events, executor.options());
  }
  executor.finish();
  return reports;
}

}  // namespace

SkimReport Dataset::skim(const Cut& cut, const SkimOptions& options, const RunOptions& run) const {
  const execute::OpenDataset dataset = skim::dataset_for_skim(state_->for_cut(cut, run), options, run);
  const std::unique_ptr<execute::Executor> executor = execute::Executor::of(dataset, run);
  return copy_passing(*executor, {&cut, 1}, query::Scope(executor->snapshot(), cut).files(), {options.output},
                      options)[0];
}

std::vector<SkimReport> Dataset::skim_each(const std::vector<NamedCut>& cuts, const SkimOptions& options,
                                           const RunOptions& run) const {
  if (cuts.empty()) return {};
  const bool has_mask = std::ranges::any_of(cuts, [](const NamedCut& named) { return named.cut.mask.has_value(); });
  const execute::OpenDataset dataset =
      skim::dataset_for_skim(has_mask ? state_->with_ids(run) : skimdex::dataset::opened(*this), options, run);
  // Cuts on other samples need other side trees, and perhaps other branches, so each set of files gets its own pass.
  std::map<std::vector<std::uint64_t>, std::vector<std::size_t>> passes;
  std::vector<std::string> outputs;
  for (const auto& [name, cut] : cuts) {
    const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-' || c == '.'; };
    if (name.empty() || name[0] == '.' || !std::ranges::all_of(name, is_plain)) {
      fail(ErrorCode::kBadRequest, "'{}' cannot name a cut; use letters, digits, _, - and .", name);
    }
    std::string output = std::filesystem::path(options.output) / (name.ends_with(".root") ? name : name + ".root");
    if (std::ranges::count(outputs, output) > 0) fail(ErrorCode::kBadRequest, "two cuts are named {}", name);
    passes[query::Scope(*dataset.snapshot, cut).files()].push_back(outputs.size());
    outputs.push_back(std::move(output));
  }
  output::make_output_folder(options.output, "named cuts");
  output::OutputGuard guard(*state_->snapshot);
  for (const std::string& output : outputs) guard.check(output, options.force);
  std::vector<SkimReport> reports(cuts.size());
  for (const auto& [files, places] : passes) {
    std::vector<Cut> own_cuts;
    std::vector<std::string> own_outputs;
    for (const std::size_t place : places) {
      own_cuts.push_back(cuts[place].cut);
      own_outputs.push_back(outputs[place]);
    }
    const std::unique_ptr<execute::Executor> executor = execute::Executor::of(dataset, run);
    const std::vector<SkimReport> written = copy_passing(*executor, own_cuts, files, std::move(own_outputs), options);
    for (std::size_t i = 0; i < places.size(); ++i) reports[places[i]] = written[i];
  }
  return reports;
}

WarmReport Dataset::warm(const Cut& cut, const WarmOptions& options, const RunOptions& run) const {
  const std::unique_ptr<execute::Executor> executor = execute::Executor::of(state_->for_cut(cut, run), run);
  if (executor->cache().limit_bytes() == 0) fail(ErrorCode::kBadRequest, "the cache is off, so it cannot be warmed");
  executor->cache().prioritize(options.pin);
  const SkimReport fetched = copy_passing(*executor, {&cut, 1}, query::Scope(executor->snapshot(), cut).files(), {},
                                          {.branches = options.branches})[0];
  return {fetched, executor->cache().events_refused() == 0};
}

PickReport Dataset::pick(const std::vector<std::string>& ids, const SkimOptions& options, const RunOptions& run) const {
  if (options.vary) fail(ErrorCode::kBadRequest, "a pick has no cut to vary");
  const execute::OpenDataset dataset = skim::dataset_for_skim(state_->with_ids(run), options, run);
  const std::unique_ptr<execute::Executor> executor = execute::Executor::of(dataset, run);
  const tag_index::Snapshot& snapshot = executor->snapshot();
  query::EventSet found(snapshot);
  const execute::Listing listing{
      .events = execute::Listing::Events::kWithIds, .ids = ids, .warns_of_copies = !options.unique};
  const execute::PlanResult search =
      executor->run({.listing = listing}, [&](Rows::Data& batch) { found.add(batch.matches); });
  output::require_matching_extension(options.output, output::FileFormat::kRoot);
  output::OutputGuard(snapshot).check(options.output, options.force);
  std::vector<skim::SkimSource> sources;
  std::vector<std::uint64_t> numbers;
  const auto add_source = [&](std::uint64_t number) {
    if (!sources.empty() && sources.back().number == number) return;
    sources.push_back(skim::skim_source(snapshot, number));
    numbers.push_back(number);
  };
  found.for_each([&](const query::Matches& matches) { add_source(matches.file_number); });
  skim::mark_repeats(snapshot, sources);
  // An empty output still needs a model for its branches.
  if (sources.empty() && snapshot.events() > 0) {
    add_source(snapshot.file_at(0).first);
    sources[0].is_only_model = true;
  }
  state_->require_unchanged(numbers, run);

  skim::SkimPlan plan(*executor, std::move(sources), options, options.output, skim::CarriedContents::Purpose::kPick);
  skim::SelectionRecord selection{.is_exhaustive = false};
  selection.step = skim::skim_step(executor->dataset(), {}, options);
  selection.step.command = "pick";
  skim::SkimWriter writer(*executor, plan, {{options.output, {query::kAllEvents}, &selection}}, options.output,
                          options.force);
  std::optional<skim::DuplicateFilter> filter;
  if (options.unique) filter.emplace(*executor, &found, options.best);
  found.for_each(filter ? filter->before(writer.adding_to(0)) : writer.adding_to(0));
  SkimReport report = writer.commit()[0];
  plan.notify_changes({options.output});
  plan.notify_versions();
  if (filter) report.duplicates_dropped = filter->report_dropped(query::kAllEvents, run);
  return {report.events, search.ids_not_found, report};
}

}  // namespace skimdex
