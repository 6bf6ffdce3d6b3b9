#include "execute/dask_executor.h"

#include "client/wire.h"
#include "execute/dask_shares.h"
#include "execute/dask_work.h"
#include "execute/fingerprints.h"

namespace skimdex::execute {
namespace {

/// Submits work on one plan, and hands the answers over in order.
class DaskQueue {
 public:
  DaskQueue(const tag_index::Snapshot& snapshot, Plan plan, tasks::WorkerPool& workers)
      : dataset_(snapshot.store().address()),
        subject_(encode(DaskSubject{dataset_, snapshot.version(), snapshot.manifest_checksum(), std::move(plan)})),
        queue_(workers) {}

  template <typename Work>
  void submit(const Work& work, std::function<void(typename Work::Answer)> on_answer) {
    queue_.submit(tasks::DatasetTask{subject_, encode(DaskWork(work))}, dataset_, [on_answer](tasks::Reply&& reply) {
      client::RecordParser(INT32_MAX).add(
          std::get<tasks::DatasetReply>(reply).answer,
          [&](client::RecordKind, std::string_view answer) { on_answer(decode<typename Work::Answer>(answer)); });
    });
  }
  void finish() { queue_.finish(); }

 private:
  std::string dataset_;
  std::string subject_;
  tasks::TaskQueue queue_;
};

/// One segment is scanned sooner than a task is handed out.
bool is_worth_tasks(const std::vector<tag_index::RowRange>& ranges) {
  return std::ranges::any_of(
      ranges, [&](const tag_index::RowRange& range) { return range.extent->segment != ranges[0].extent->segment; });
}

}  // namespace

query::Selection DaskExecutor::select(const Cut& cut, query::EventRange window) {
  query::Selection selection = LocalExecutor::select(cut, window);
  if (is_worth_tasks(selection.candidate_ranges()))
    selection.scan_with(std::bind_front(&DaskExecutor::scan, this, cut));
  return selection;
}

void DaskExecutor::scan(const Cut& cut, const std::vector<tag_index::RowRange>& ranges,
                        const query::Selection::ScanVisitor& visitor) {
  DaskQueue queue(snapshot(), plan_for(cut), workers());
  for (const std::span<const tag_index::RowRange> share : divide_ranges(ranges, workers().capacity())) {
    ScanWork work;
    for (const auto& [extent, begin, end] : share)
      work.ranges.push_back({static_cast<std::uint64_t>(extent - snapshot().manifest().extents.data()), begin, end});
    queue.submit(work, std::bind_front(visitor, share));
  }
  queue.finish();
}

void DaskExecutor::fill(const Plan& plan, SinkPass& pass) {
  const std::vector<bool> are_on_tags = pass.schemas_on_tags();
  query::Selection on_tags = LocalExecutor::select(plan.cut, query::kAllEvents);
  on_tags.keep_schemas([&](std::uint32_t schema) { return are_on_tags[schema]; });
  const std::vector<tag_index::RowRange> ranges = on_tags.candidate_ranges();
  if (!is_worth_tasks(ranges)) return LocalExecutor::fill(plan, pass);

  // The place in dataset order that row 0 of each extent's segment would have.
  std::map<const tag_index::Extent*, std::uint64_t> places;
  query::for_each_row_range(snapshot(), query::kAllEvents, [&](const tag_index::RowRange& range, std::uint64_t place) {
    places[range.extent] = place - range.begin;
  });
  DaskQueue queue(snapshot(), plan, workers());
  for (const std::span<const tag_index::RowRange> share : divide_ranges(ranges, workers().capacity())) {
    const query::EventRange events{places[share.front().extent] + share.front().begin,
                                   places[share.back().extent] + share.back().end};
    queue.submit(SinkWork{events}, [&](SinkWork::Answer answer) {
      pass.merge(answer.states);
      pass.notes.add(std::move(answer.notes));
    });
  }
  if (std::ranges::count(are_on_tags, false) > 0) {
    pass.run(query::kAllEvents, [&](query::EventRange window) {
      query::Selection selection = select(plan.cut, window);
      selection.keep_schemas([&](std::uint32_t schema) { return !are_on_tags[schema]; });
      return selection;
    });
  }
  queue.finish();
}

std::uint64_t DaskExecutor::find_duplicates(const Cut& cut, query::EventSet& copies) {
  std::ignore = query::all_id_fields(snapshot());
  const query::Selection selection = LocalExecutor::select(cut, query::kAllEvents);
  if (!selection.candidate_ranges(true).empty() || !is_worth_tasks(selection.candidate_ranges()) ||
      !further_id_fields(snapshot()).empty())
    return LocalExecutor::find_duplicates(cut, copies);

  std::uint64_t ids = 0;
  std::uint64_t events_without_id = 0;
  DaskQueue queue(snapshot(), plan_for(cut), workers());
  for (const query::IdSlice& slice : divide_ids(snapshot(), workers().capacity())) {
    queue.submit(DuplicatesWork{slice}, [&](DuplicatesWork::Answer answer) {
      ids += answer.ids;
      events_without_id += answer.events_without_id;
      note(std::move(answer.notes));
      for (const std::uint64_t place : answer.places)
        copies.add(place / tag_index::kBlockRows, place % tag_index::kBlockRows);
    });
  }
  queue.finish();
  query::notify_of_missing_ids(events_without_id, options());
  return ids;
}

}  // namespace skimdex::execute
