// The verbs that list events.
#include "base/scratch_file.h"
#include "dataset/access.h"
#include "execute/executor.h"
#include "output/outputs.h"
#include "skim/skim_history.h"
#include "tasks/task_queue.h"

namespace skimdex {
namespace {

execute::PlanResult list_rows(const execute::OpenDataset& dataset, const Cut& cut, execute::Listing listing,
                              const RowVisitor& visitor, const RunOptions& run) {
  const std::unique_ptr<execute::Executor> executor = execute::Executor::of(dataset.for_cut(cut, run), run);
  execute::PlanResult result =
      executor->run({.cut = cut, .listing = std::move(listing)}, [&](Rows::Data& batch) { visitor(Rows(batch)); });
  executor->finish();
  return result;
}

}  // namespace

std::uint64_t Dataset::select(const Cut& cut, const std::vector<std::string>& columns, const RowVisitor& visitor,
                              const RunOptions& run) const {
  return list_rows(*state_, cut, {.columns = columns}, visitor, run).listed;
}

PickReport Dataset::pick(const std::vector<std::string>& ids, const std::vector<std::string>& columns,
                         const RowVisitor& visitor, const RunOptions& run) const {
  execute::PlanResult result =
      list_rows(state_->with_ids(run), {},
                {.events = execute::Listing::Events::kWithIds, .columns = columns, .ids = ids}, visitor, run);
  return {result.listed, std::move(result.ids_not_found)};
}

std::uint64_t Dataset::duplicates(const Cut& cut, const std::vector<std::string>& columns, const RowVisitor& visitor,
                                  const RunOptions& run) const {
  return list_rows(state_->with_ids(run), cut, {.events = execute::Listing::Events::kDuplicates, .columns = columns},
                   visitor, run)
      .listed;
}

std::uint64_t Dataset::save_entry_list(const Cut& cut, const std::string& output, bool force,
                                       const RunOptions& run) const {
  const std::unique_ptr<execute::Executor> executor = execute::Executor::of(state_->for_cut(cut, run), run);
  output::require_matching_extension(output, output::FileFormat::kRoot);
  output::OutputGuard(executor->snapshot()).check(output, force);
  const output::Draft draft(output, force);
  ScratchFile lists(draft.folder() / "lists");
  std::uint64_t events = 0;
  std::vector<std::uint64_t> files;
  executor->for_each_match(cut, [&](const query::Matches& matches) {
    const std::string& address = matches.file->source.address;
    if (matches.file->tree->is_rntuple) {
      fail(ErrorCode::kUnsupported, "{} holds an RNTuple, and ROOT has entry lists only for TTrees", address);
    }
    if (files.empty() || files.back() != matches.file_number) files.push_back(matches.file_number);
    EntryRanges entries;
    matches.add_entries(entries);
    for (const StoredTree& stored : stored_trees(*matches.file->tree)) {
      const tasks::ListedEntries listed{address, stored.tree.path, entries_within(entries, stored.span)};
      if (!listed.entries.empty()) lists.add_record(encode(listed));
    }
    events += matches.rows.size();
  });
  // ROOT would apply the list to whatever the files hold by then.
  state_->require_unchanged(files, run);
  tasks::EntryListTask task{draft.folder(), output::Draft::kName, cut.text, lists.path(), lists.records()};
  task.provenance = skim::ResultHistory(*state_, cut, "select").provenance();
  tasks::run_task(executor->workers(), task, output);
  draft.publish();
  executor->finish();
  return events;
}

}  // namespace skimdex
