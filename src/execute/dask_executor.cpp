#include "execute/dask_executor.h"

#include "base/checksum.h"
#include "base/ranges.h"
#include "base/report.h"
#include "execute/fingerprints.h"
#include "expr/binder.h"

namespace skimdex::execute {
namespace {

constexpr std::size_t kAnswersInMerge = 16;

/// A shuffle's task holds its ids in memory, at 16 to 40 bytes each. It passes them on to at most 2⁴ others.
constexpr std::uint64_t kMaxEventsInShuffleTask = 1 << 23;
constexpr int kBitsInShuffleStage = 4;

bool reads_files_in(std::uint32_t schema, std::span<const expr::Expr* const> expressions,
                    const tag_index::Snapshot& snapshot) {
  std::vector<tag_index::Input> inputs;
  try {
    for (const expr::Expr* expr : expressions)
      tag_index::add_inputs(tag_index::specialised(*expr, snapshot, schema, true), inputs);
  } catch (const Error& error) {
    // These files cannot give a column. That is an error only if one of their events passes, which a worker finds out.
    if (error.code() != ErrorCode::kUnsupported) throw;
    return true;
  }
  return !inputs.empty();
}

DaskQueue::Needs needs_of(const Candidates& candidates, query::EventRange share) {
  return {candidates.read_files ? std::optional(share.begin) : std::nullopt};
}

/// Submits tasks that read the ids of each share once, and exchange them until each task has those of some hashes. In
/// each stage, tasks whose numbers differ only in a few bits divide their ids by those bits of the hash.
void shuffle_ids(const Candidates& candidates, std::span<const query::EventRange> shares, DaskQueue& queue,
                 const std::function<void(DuplicatesWork::Answer)>& on_answer) {
  const std::size_t task_count = std::bit_ceil(shares.size());
  const int all_bits = std::countr_zero(task_count);
  std::vector<DaskQueue::Needs> needs(task_count);
  for (int used = 0;;) {
    const int bits = std::min(kBitsInShuffleStage, all_bits - used);
    DuplicatesWork work{.expected_events = count_entries(candidates.events) / shares.size()};
    work.bits_used = used;
    work.bits = bits;
    std::vector<DaskQueue::Needs> next(task_count);
    for (std::size_t task = 0; task < task_count; ++task) {
      if (used == 0 ? task >= shares.size() : needs[task].inputs.empty()) continue;
      if (used == 0) {
        work.events = {shares[task]};
        needs[task] = needs_of(candidates, shares[task]);
      }
      if (bits == 0) {
        queue.submit(work, std::move(needs[task]), on_answer);
        continue;
      }
      const std::size_t outputs = std::size_t{1} << bits;
      const std::size_t other_bits = task & ~((outputs - 1) << used);
      for (DaskQueue::Output output = queue.submit_held(work, std::move(needs[task]), outputs); output.output < outputs;
           ++output.output)
        next[other_bits | output.output << used].inputs.push_back(output);
    }
    if (bits == 0) return;
    needs = std::move(next);
    used += bits;
  }
}

}  // namespace

bool DaskExecutor::shares_folder(const std::filesystem::path& folder) {
  const ScratchFile sign(folder / unique_name());
  bool is_shared = false;
  DaskQueue queue(*this, {});
  queue.submit(FolderWork{sign.path()}, {}, [&](bool answer) { is_shared = answer; });
  queue.finish();
  return is_shared;
}

Candidates DaskExecutor::candidates_of(const Plan& plan, std::vector<const expr::Expr*> others) {
  const expr::Expr cut = expr::compile_cut(plan.cut.text, snapshot().catalog());
  others.push_back(&cut);
  Candidates candidates;
  std::set<std::uint32_t> schemas;
  std::string first_segment;
  select(plan).for_each_candidate([&](const tag_index::Extent& extent, query::EventRange events) {
    if (candidates.events.empty()) first_segment = extent.segment.name;
    candidates.events.push_back(events);
    candidates.span_segments |= extent.segment.name != first_segment;
    if (!candidates.read_files && schemas.insert(extent.schema).second)
      candidates.read_files = reads_files_in(extent.schema, others, snapshot());
  });
  return candidates;
}

void DaskExecutor::fill(const Plan& plan, SinkPass& pass) {
  const Candidates candidates = candidates_of(plan, pass.expressions());
  if (!candidates.are_worth_tasks()) return pass.run();
  const std::vector<query::EventRange> shares = divide_events(snapshot(), candidates, workers().capacity());
  Plan sums = plan;
  sums.listing.reset();
  DaskQueue queue(*this, sums);
  // The answers that wait to be merged, and how many shares each holds. Equal ones are merged as soon as there are
  // enough.
  std::vector<DaskQueue::Output> answers;
  std::vector<std::size_t> sizes;
  for (std::size_t i = 0; i < shares.size(); ++i) {
    answers.push_back(queue.submit_held(SinkWork{shares[i]}, needs_of(candidates, shares[i]), 1, [&, i] {
      if (candidates.read_files) report_progress(options(), "reading", i + 1, shares.size());
    }));
    sizes.push_back(1);
    while (i + 1 < shares.size() && sizes.size() >= kAnswersInMerge &&
           sizes[sizes.size() - kAnswersInMerge] == sizes.back()) {
      const auto first = answers.end() - kAnswersInMerge;
      *first = queue.submit_held(SinkWork(), {.inputs = {first, answers.end()}}, 1);
      answers.erase(first + 1, answers.end());
      sizes.resize(answers.size());
      sizes.back() *= kAnswersInMerge;
    }
  }
  queue.submit(SinkWork(), {.inputs = std::move(answers)}, [&](SinkWork::Answer answer) {
    pass.merge(answer.states);
    pass.notes.add(std::move(answer.notes));
  });
  queue.finish();
}

void DaskExecutor::list_shares(const Plan& plan, const Candidates& candidates,
                               std::span<const query::EventRange> shares,
                               const std::function<void(EncodedBatch&)>& take) {
  DaskQueue queue(*this, plan);
  for (const query::EventRange share : shares) {
    queue.submit(ListingWork{share}, needs_of(candidates, share), [&, share](ListingWork::Answer answer) {
      note(std::move(answer.notes));
      std::ranges::for_each(answer.batches, take);
      if (answer.end >= share.end) return;
      const EntryRanges rest = intersection(candidates.events, {{answer.end, share.end}});
      const std::uint64_t listed = count_entries(intersection(candidates.events, {{share.begin, answer.end}}));
      list_shares(plan, candidates, divide_evenly(rest, listed / 2 + 1), take);
    });
  }
  queue.finish();
}

std::uint64_t DaskExecutor::list_passing(const Plan& plan, const std::vector<query::RowColumn>& columns,
                                         const query::BatchVisitor& visitor) {
  std::vector<const expr::Expr*> expressions;
  std::vector<std::string> names;
  for (const query::RowColumn& column : columns) {
    expressions.push_back(&column.expr);
    names.push_back(column.name);
  }
  const Candidates candidates = candidates_of(plan, std::move(expressions));
  if (!candidates.are_worth_tasks()) return LocalExecutor::list_passing(plan, columns, visitor);
  Plan listing = plan;
  listing.sinks.clear();
  std::uint64_t listed = 0;
  BatchDecoder decoder(snapshot(), true);
  const query::BatchVisitor pass_on = [&](Rows::Data& rows) {
    note_listed(*plan.listing, rows.matches.file_number);
    listed += rows.size;
    visitor(rows);
  };
  list_shares(listing, candidates, divide_events(snapshot(), candidates, workers().capacity()),
              [&](EncodedBatch& batch) { decoder.decode(names, batch, pass_on); });
  if (Rows::Data none{names}; plan.listing->columns && listed == 0) visitor(none);
  return listed;
}

std::uint64_t DaskExecutor::find_duplicates(const Cut& cut, query::EventSet& copies) {
  std::ignore = query::all_id_fields(snapshot());
  const Plan plan = plan_for(cut);
  const Candidates candidates = candidates_of(plan, {});
  if (!candidates.are_worth_tasks()) return LocalExecutor::find_duplicates(cut, copies);
  std::uint64_t ids = 0;
  std::uint64_t events_without_id = 0;
  const std::function<void(DuplicatesWork::Answer)> take = [&](DuplicatesWork::Answer answer) {
    ids += answer.ids;
    events_without_id += answer.events_without_id;
    note(std::move(answer.notes));
    for (const std::uint64_t place : answer.places)
      copies.add(place / tag_index::kBlockRows, place % tag_index::kBlockRows);
  };
  DaskQueue queue(*this, plan);
  const std::vector<DuplicatesWork> slices = divide_ids(snapshot(), select(plan), workers().capacity());
  for (const DuplicatesWork& slice : slices) queue.submit(slice, needs_of(candidates, slice.events[0]), take);
  if (slices.empty()) {
    shuffle_ids(candidates, divide_events(snapshot(), candidates, workers().capacity(), kMaxEventsInShuffleTask), queue,
                take);
  }
  queue.finish();
  query::notify_of_missing_ids(events_without_id, options());
  return ids;
}

}  // namespace skimdex::execute
