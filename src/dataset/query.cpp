#include "dataset/query.h"

#include <fmt/ranges.h>

#include "base/report.h"
#include "base/text.h"

namespace skimdex {

Query::Query(Dataset::State& state, const RunOptions& run)
    : state_(state), run_(run), workers_(state, run), cache_(run, state.ram) {}

Selection Query::selection(const Cut& cut, EventRange window) {
  Selection selection(snapshot(), cut, *workers_, &cache_, window);
  const std::optional<std::string> warning = run_.on_notice ? simulation_warning(cut, snapshot()) : std::nullopt;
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
  chosen.for_each(visitor);
  note(chosen);
}

std::uint64_t Query::emit_rows(const std::vector<RowColumn>& columns,
                               const std::function<void(const MatchVisitor&)>& feed, const RowVisitor& visitor) {
  RowMaker rows(snapshot(), columns, *workers_, [&](Rows::Data& data) { visitor(Rows(data)); }, &cache_);
  feed([&](const Matches& matches) { rows.add(matches); });
  return rows.finish();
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
