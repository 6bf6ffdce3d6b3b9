// The verbs that choose events.
#include <fmt/ranges.h>

#include "base/report.h"
#include "base/text.h"
#include "dataset/dataset_state.h"
#include "dataset/id_search.h"
#include "dataset/row_maker.h"
#include "dataset/selection.h"
#include "dataset/skim_writer.h"
#include "expr/binder.h"

namespace skimdex {
namespace {

void notify_after(const Selection& selection, const Dataset::State& state, const RunOptions& run) {
  selection.notify_findings();
  const std::vector<std::string> branches = selection.branches_read();
  if (branches.empty()) return;
  const std::string tags = fmt::format("{}", fmt::join(branches, ","));
  if (!state.scratch) {
    return notify(run, "this cut read the files. To make its branches tags:\n  skimdex index {} --tags {}",
                  shell_quoted(state.name), shell_quoted(tags));
  }
  notify(run, "this cut read the files. To answer it from an index:\n  skimdex index NAME.skx {} --tree {} --tags {}",
         shell_quoted(state.name), shell_quoted(state.snapshot->manifest().settings.tree),
         shell_quoted(fmt::format("{},{}", kDefaultTags, tags)));
}

/// Checks them first: a change could hide a match as well as alter one.
std::vector<SkimSource> sources_of(const Snapshot& snapshot, const std::vector<std::uint64_t>& files,
                                   bool with_side_trees) {
  std::vector<SkimSource> all;
  for (const std::uint64_t number : files) {
    const FileRecord& file = snapshot.file(number);
    require_unchanged(file.source);
    SkimSource& source = all.emplace_back(SkimSource{file.source, file.identity, file.tree, {}, file.others});
    for (const TreeInfo& side : file.side_trees)
      with_side_trees ? source.side_trees.push_back(side) : source.left_out.push_back(side.path);
  }
  return all;
}

/// The writer's sources are `files`.
MatchVisitor adding_to(SkimWriter& writer, std::size_t output, const std::vector<std::uint64_t>& files) {
  return [&writer, output, &files](const Matches& matches) {
    EntryRanges entries;
    matches.add_entries(entries);
    writer.add(output, std::ranges::lower_bound(files, matches.file_number) - files.begin(), entries);
  };
}

/// One output for each cut, or none for a single cut whose events are only fetched.
std::vector<SkimReport> copy_passing(Dataset::State& state, std::span<const std::string_view> cuts,
                                     std::vector<std::string> outputs, const SkimOptions& options, Cache& cache,
                                     const RunOptions& run) {
  const Snapshot& snapshot = *state.snapshot;
  const WorkerLease workers(state, run);
  std::vector<Selection> selections;
  selections.reserve(cuts.size());
  for (const std::string_view cut : cuts) selections.emplace_back(snapshot, cut, *workers, &cache);
  std::vector<std::uint64_t> files;
  for (std::uint64_t number = 0; number < snapshot.manifest().file_numbers; ++number) {
    if (!snapshot.file(number).source.address.empty()) files.push_back(number);
  }
  SkimWriter writer(*workers, cache, sources_of(snapshot, files, true), std::move(outputs), options.branches,
                    options.force);
  std::uint64_t bytes_read = 0;
  for (std::size_t i = 0; i < selections.size(); ++i) {
    selections[i].for_each(adding_to(writer, i, files));
    bytes_read += selections[i].bytes_read();
  }
  std::vector<SkimReport> reports = writer.commit();
  for (SkimReport& report : reports) report.bytes_read += bytes_read;
  for (const Selection& selection : selections) notify_after(selection, state, run);
  return reports;
}

}  // namespace

std::uint64_t Dataset::count(std::string_view cut, const RunOptions& run) const {
  const WorkerLease workers(*state_, run);
  Cache cache(run, state_->ram);
  Selection selection(*state_->snapshot, cut, *workers, &cache);
  const std::uint64_t events = selection.count();
  cache.flush();
  notify_after(selection, *state_, run);
  return events;
}

std::uint64_t Dataset::select(std::string_view cut, const std::vector<std::string>& columns, const RowVisitor& visitor,
                              const RunOptions& run) const {
  const WorkerLease workers(*state_, run);
  Cache cache(run, state_->ram);
  Selection selection(*state_->snapshot, cut, *workers, &cache);
  RowMaker rows(*state_->snapshot, columns, *workers, visitor, &cache);
  selection.for_each([&](const Matches& matches) { rows.add(matches); });
  const std::uint64_t events = rows.finish();
  cache.flush();
  notify_after(selection, *state_, run);
  return events;
}

SkimReport Dataset::skim(std::string_view cut, const SkimOptions& options, const RunOptions& run) const {
  Cache cache(run, state_->ram);
  return copy_passing(*state_, {&cut, 1}, {options.output}, options, cache, run)[0];
}

std::vector<SkimReport> Dataset::skim_each(const std::vector<NamedCut>& cuts, const SkimOptions& options,
                                           const RunOptions& run) const {
  if (cuts.empty()) return {};
  std::vector<std::string_view> texts;
  std::vector<std::string> outputs;
  for (const auto& [name, cut] : cuts) {
    const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-' || c == '.'; };
    if (name.empty() || name[0] == '.' || !std::ranges::all_of(name, is_plain)) {
      fail(ErrorCode::kBadRequest, "'{}' cannot name a cut; use letters, digits, _, - and .", name);
    }
    std::string output = std::filesystem::path(options.output) / (name.ends_with(".root") ? name : name + ".root");
    if (std::ranges::count(outputs, output) > 0) fail(ErrorCode::kBadRequest, "two cuts are named {}", name);
    compile_cut(cut, state_->snapshot->catalog());
    texts.push_back(cut);
    outputs.push_back(std::move(output));
  }
  if (options.output.ends_with(".root"))
    fail(ErrorCode::kBadRequest, "with named cuts the output is a folder, and not {}", options.output);
  std::error_code error;
  std::filesystem::create_directories(options.output, error);
  if (error) fail(ErrorCode::kBadRequest, "cannot create the folder '{}': {}", options.output, error.message());
  Cache cache(run, state_->ram);
  return copy_passing(*state_, texts, std::move(outputs), options, cache, run);
}

WarmReport Dataset::warm(std::string_view cut, const WarmOptions& options, const RunOptions& run) const {
  Cache cache(run, state_->ram);
  if (cache.limit_bytes() == 0) fail(ErrorCode::kBadRequest, "the cache is off, so it cannot be warmed");
  cache.favour(options.pin);
  const SkimReport fetched = copy_passing(*state_, {&cut, 1}, {}, {.branches = options.branches}, cache, run)[0];
  return {fetched, cache.events_refused() == 0};
}

PickReport Dataset::pick(const std::vector<std::string>& ids, const std::vector<std::string>& columns,
                         const RowVisitor& visitor, const RunOptions& run) const {
  const WorkerLease workers(*state_, run);
  Cache cache(run, state_->ram);
  RowMaker rows(*state_->snapshot, columns, *workers, visitor, &cache);
  const IdSearch search(*state_->snapshot, ids, run);
  search.for_each([&](const Matches& matches) { rows.add(matches); });
  const std::uint64_t events = rows.finish();
  cache.flush();
  search.notify_doubts(run);
  return {events, search.not_found()};
}

PickReport Dataset::pick(const std::vector<std::string>& ids, const SkimOptions& options, const RunOptions& run) const {
  const Snapshot& snapshot = *state_->snapshot;
  const IdSearch search(snapshot, ids, run);
  std::vector<std::uint64_t> files;
  search.for_each([&](const Matches& matches) {
    if (files.empty() || files.back() != matches.file_number) files.push_back(matches.file_number);
  });
  // An empty output still needs a model for its branches.
  if (files.empty() && !snapshot.manifest().extents.empty()) files.push_back(snapshot.manifest().extents[0].first_file);
  const WorkerLease workers(*state_, run);
  Cache cache(run, state_->ram);
  SkimWriter writer(*workers, cache, sources_of(snapshot, files, false), {options.output}, options.branches,
                    options.force);
  search.for_each(adding_to(writer, 0, files));
  const SkimReport report = writer.commit()[0];
  search.notify_doubts(run);
  return {report.events, search.not_found(), report};
}

Explanation Dataset::explain(std::string_view cut, const RunOptions& run) const {
  const WorkerLease workers(*state_, run);
  return Selection(*state_->snapshot, cut, *workers).explain();
}

}  // namespace skimdex
