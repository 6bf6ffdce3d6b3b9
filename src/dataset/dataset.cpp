// The verbs that choose events.
#include <fmt/ranges.h>

#include "base/report.h"
#include "base/text.h"
#include "dataset/dataset_state.h"
#include "dataset/id_search.h"
#include "dataset/row_maker.h"
#include "dataset/selection.h"
#include "dataset/skim_writer.h"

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

/// Writes matches of some files, which it checks first: a change could hide a match as well as alter one.
class EventCopier {
 public:
  EventCopier(const Snapshot& snapshot, std::vector<std::uint64_t> files, bool with_side_trees,
              const SkimOptions& options, WorkerPool& workers)
      : files_(std::move(files)), writer_(workers, sources(snapshot, with_side_trees), options) {}

  void add(const Matches& matches) {
    entries_.clear();
    matches.add_entries(entries_);
    writer_.add(std::ranges::lower_bound(files_, matches.file_number) - files_.begin(), entries_);
  }
  SkimReport commit() { return writer_.commit(); }

 private:
  [[nodiscard]] std::vector<SkimSource> sources(const Snapshot& snapshot, bool with_side_trees) const {
    std::vector<SkimSource> all;
    for (const std::uint64_t number : files_) {
      const FileRecord& file = snapshot.file(number);
      require_unchanged(file.source);
      SkimSource& source = all.emplace_back(SkimSource{file.source, file.tree, {}, file.others});
      for (const TreeInfo& side : file.side_trees)
        with_side_trees ? source.side_trees.push_back(side) : source.left_out.push_back(side.path);
    }
    return all;
  }

  std::vector<std::uint64_t> files_;
  EntryRanges entries_;
  SkimWriter writer_;
};

}  // namespace

std::uint64_t Dataset::count(std::string_view cut, const RunOptions& run) const {
  const WorkerLease workers(*state_, run);
  Selection selection(*state_->snapshot, cut, *workers);
  const std::uint64_t events = selection.count();
  notify_after(selection, *state_, run);
  return events;
}

std::uint64_t Dataset::select(std::string_view cut, const std::vector<std::string>& columns, const RowVisitor& visitor,
                              const RunOptions& run) const {
  const WorkerLease workers(*state_, run);
  Selection selection(*state_->snapshot, cut, *workers);
  RowMaker rows(*state_->snapshot, columns, *workers, visitor);
  selection.for_each([&](const Matches& matches) { rows.add(matches); });
  const std::uint64_t events = rows.finish();
  notify_after(selection, *state_, run);
  return events;
}

SkimReport Dataset::skim(std::string_view cut, const SkimOptions& options, const RunOptions& run) const {
  const Snapshot& snapshot = *state_->snapshot;
  const WorkerLease workers(*state_, run);
  Selection selection(snapshot, cut, *workers);
  std::vector<std::uint64_t> files;
  for (std::uint64_t number = 0; number < snapshot.manifest().file_numbers; ++number) {
    if (!snapshot.file(number).source.address.empty()) files.push_back(number);
  }
  (*workers).warm_up(files.size());
  EventCopier copier(snapshot, std::move(files), true, options, *workers);
  selection.for_each([&](const Matches& matches) { copier.add(matches); });
  const SkimReport report = copier.commit();
  notify_after(selection, *state_, run);
  return report;
}

PickReport Dataset::pick(const std::vector<std::string>& ids, const std::vector<std::string>& columns,
                         const RowVisitor& visitor, const RunOptions& run) const {
  const WorkerLease workers(*state_, run);
  RowMaker rows(*state_->snapshot, columns, *workers, visitor);
  const IdSearch search(*state_->snapshot, ids, run);
  search.for_each([&](const Matches& matches) { rows.add(matches); });
  const std::uint64_t events = rows.finish();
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
  EventCopier copier(snapshot, std::move(files), false, options, *workers);
  search.for_each([&](const Matches& matches) { copier.add(matches); });
  const SkimReport report = copier.commit();
  search.notify_doubts(run);
  return {report.events, search.not_found(), report};
}

Explanation Dataset::explain(std::string_view cut, const RunOptions& run) const {
  const WorkerLease workers(*state_, run);
  return Selection(*state_->snapshot, cut, *workers).explain();
}

}  // namespace skimdex
