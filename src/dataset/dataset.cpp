// The verbs that count and list events.
#include "base/scratch_file.h"
#include "execute/query.h"
#include "execute/remote.h"
#include "output/outputs.h"
#include "query/id_search.h"
#include "query/lumi_mask.h"
#include "skim/skim_history.h"

namespace skimdex {

std::uint64_t Dataset::count(const Cut& cut, const RunOptions& run) const {
  if (state_->remote) return state_->remote->ask(CountCall{cut}, run);
  Query query(*state_, run);
  Selection selection = query.selection(cut);
  const std::uint64_t events = selection.count();
  query.note(selection);
  query.finish();
  return events;
}

std::uint64_t Dataset::select(const Cut& cut, const std::vector<std::string>& columns, const RowVisitor& visitor,
                              const RunOptions& run) const {
  if (state_->remote) return state_->remote->rows({RowsCall::Verb::kSelect, cut, {}, columns}, visitor, run).count;
  Query query(*state_, run);
  const auto feed = [&](const MatchVisitor& take) { query.for_each(cut, take); };
  const std::uint64_t events = query.emit_rows(row_columns(query.snapshot(), columns), feed, visitor);
  query.finish();
  return events;
}

PickReport Dataset::pick(const std::vector<std::string>& ids, const std::vector<std::string>& columns,
                         const RowVisitor& visitor, const RunOptions& run) const {
  if (state_->remote) {
    Summary summary = state_->remote->rows({RowsCall::Verb::kPick, {}, ids, columns}, visitor, run);
    return {summary.count, std::move(summary.not_found)};
  }
  Query query(*state_, run);
  const std::vector<RowColumn> shown = row_columns(query.snapshot(), columns);
  const IdSearch search(query.snapshot(), ids, run);
  const std::uint64_t events =
      query.emit_rows(shown, [&](const MatchVisitor& take) { search.for_each(take); }, visitor);
  query.finish();
  search.notify_doubts(run);
  return {events, search.not_found()};
}

Explanation Dataset::explain(const Cut& cut, const RunOptions& run) const {
  if (state_->remote) return state_->remote->ask(ExplainCall{cut}, run);
  return Query(*state_, run).selection(cut).explain();
}

LumiMask Dataset::lumi_blocks(const Cut& cut, const RunOptions& run) const {
  if (state_->remote) return state_->remote->ask(LumiCall{cut}, run);
  Query query(*state_, run);
  const IdFields fields = lumi_fields(query.snapshot());
  LumiMask blocks;
  std::size_t joined_size = 0;
  query.for_each(cut, [&](const Matches& matches) {
    IdReader ids(query.snapshot(), matches.extent->segment, fields);
    const std::size_t count = ids.load(matches.block, matches.rows).size();
    for (std::size_t i = 0; i < count; ++i) {
      if (ids.repeats_previous(i)) continue;
      const Id id = ids.at(i);
      if (std::max(id[0], id[1]) > INT64_MAX)
        fail(ErrorCode::kUnsupported, "a mask cannot hold the lumi block {}:{}", id[0], id[1]);
      blocks.push_back(
          {static_cast<std::int64_t>(id[0]), static_cast<std::int64_t>(id[1]), static_cast<std::int64_t>(id[1])});
    }
    // In shuffled events, each block comes again and again.
    if (blocks.size() < 2 * joined_size + kBlockRows) return;
    blocks = joined(std::move(blocks));
    joined_size = blocks.size();
  });
  query.finish();
  return joined(std::move(blocks));
}

std::uint64_t Dataset::save_entry_list(const Cut& cut, const std::string& output, bool force,
                                       const RunOptions& run) const {
  Query query(*state_, run);
  require_matching_extension(output, FileFormat::kRoot);
  OutputGuard(query.snapshot()).check(output, force);
  const Draft draft(output, force);
  ScratchFile lists(draft.folder() / "lists");
  std::uint64_t events = 0;
  std::vector<std::uint64_t> files;
  query.for_each(cut, [&](const Matches& matches) {
    ListedEntries listed{matches.file->source.address};
    if (matches.file->tree->is_rntuple) {
      fail(ErrorCode::kUnsupported, "{} holds an RNTuple, and ROOT has entry lists only for TTrees", listed.address);
    }
    if (files.empty() || files.back() != matches.file_number) files.push_back(matches.file_number);
    matches.add_entries(listed.entries);
    lists.add_record(encode(listed));
    events += matches.rows.size();
  });
  // ROOT would apply the list to whatever the files hold by then.
  state_->require_unchanged(files, run);
  const std::string& tree = query.snapshot().manifest().settings.tree;
  EntryListTask task{draft.folder(), Draft::kName, cut.text, tree, lists.path(), lists.records()};
  task.provenance = ResultHistory(*state_, cut, "select").provenance();
  run_task(query.workers(), task, output);
  draft.publish();
  query.finish();
  return events;
}

}  // namespace skimdex
