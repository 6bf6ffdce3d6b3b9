#include "execute/query.h"

#include <fmt/ranges.h>

#include "base/report.h"
#include "base/text.h"
#include "execute/remote.h"
#include "query/id_search.h"

namespace skimdex {
namespace {

/// A server does the work on its datasets, and no other machine sees an index that was made for one use.
RunOptions for_workers(const Dataset::State& state, RunOptions run) {
  if (state.remote || state.scratch) run.scheduler.clear();
  return run;
}

}  // namespace

Query::Query(Dataset::State& state, const RunOptions& run)
    : state_(state),
      run_(run),
      workers_(for_workers(state, run), &state.resources->workers, state.before_workers),
      cache_(run, state.resources->pieces) {}

Selection Query::selection(const Cut& cut, EventRange window) {
  Selection selection(snapshot(), cut, workers_, &cache_, window);
  const std::optional<std::string> warning =
      run_.on_notice && !state_.remote ? simulation_warning(cut, snapshot()) : std::nullopt;
  if (warning) warnings_.insert(*warning);
  return selection;
}

void Query::note(const Selection& selection) {
  if (const std::optional<std::string> warning = selection.warning()) warnings_.insert(*warning);
  for (const std::string& branch : selection.branches_read()) branches_read_.insert(branch);
  versions_.merge(selection.versions());
  bytes_read_ += selection.bytes_read();
}

void Query::for_each(const Cut& cut, const MatchVisitor& visitor) {
  Selection chosen = selection(cut);
  for_each(cut, chosen, visitor);
}

void Query::for_each(const Cut& cut, Selection& selection, const MatchVisitor& visitor) {
  if (state_.remote) {
    // A verb may run one cut twice.
    RunOptions run = run_;
    run.on_notice = [this](std::string_view notice) {
      if (told_by_server_.emplace(notice).second) notify(run_, "{}", notice);
    };
    state_.remote->matches({cut, {}, minds_versions_}, snapshot(), visitor, run);
    return;
  }
  selection.for_each(visitor);
  note(selection);
}

Query::Found Query::find(const std::vector<std::string>& ids, bool gives_all_copies) {
  Found found{EventSet(snapshot())};
  const MatchVisitor keep = [&](const Matches& matches) { found.events.add(matches); };
  if (state_.remote) {
    found.not_found = state_.remote->matches({std::nullopt, ids, gives_all_copies}, snapshot(), keep, run_).not_found;
    return found;
  }
  const IdSearch search(snapshot(), ids, run_);
  search.for_each(keep);
  search.notify_doubts(run_, gives_all_copies);
  found.not_found = search.not_found();
  return found;
}

void Query::require_readable(const std::vector<RowColumn>& columns) const {
  if (state_.remote && reads_files(snapshot(), columns))
    fail(ErrorCode::kUnsupported, "{} is served, so here its columns must be tags", state_.name);
}

std::uint64_t Query::emit_rows(const std::vector<RowColumn>& columns,
                               const std::function<void(const MatchVisitor&)>& feed, const RowVisitor& visitor) {
  require_readable(columns);
  RowMaker rows(snapshot(), columns, workers_, [&](Rows::Data& data) { visitor(Rows(data)); }, &cache_);
  std::vector<std::uint64_t> files;
  feed([&](const Matches& matches) {
    if (files.empty() || files.back() != matches.file_number) files.push_back(matches.file_number);
    rows.add(matches);
  });
  const std::uint64_t count = rows.finish();
  // People read the entries that rows name with other tools, which cannot know that a file has changed.
  std::erase_if(files, [&](std::uint64_t number) { return std::ranges::binary_search(state_.files_told_of, number); });
  if (run_.on_notice && !state_.remote) state_.notify_changed(files, run_);
  return count;
}

void Query::finish() {
  cache_.flush();
  for (const std::string& warning : warnings_) notify(run_, "{}", warning);
  if (minds_versions_ && versions_.size() > 1) {
    notify(run_, R"(warning: these events span the versions {}; a cut such as 'version == "{}"' keeps one)",
           join_some(std::vector(versions_.begin(), versions_.end())), *versions_.rbegin());
  }
  if (branches_read_.empty()) return;
  const std::string tags = fmt::format("{}", fmt::join(branches_read_, ","));
  if (!state_.scratch) {
    return notify(run_, "this cut read the files. To make its branches tags:\n  skimdex index {} --tags {}",
                  shell_quoted(state_.name), shell_quoted(tags));
  }
  notify(run_, "this cut read the files. To answer it from an index:\n  skimdex index NAME.skx {} --tree {} --tags {}",
         shell_quoted(state_.name), shell_quoted(snapshot().manifest().settings.tree),
         shell_quoted(fmt::format("{},{}", kDefaultTags, tags)));
}

}  // namespace skimdex
