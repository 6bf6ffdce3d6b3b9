#include "execute/farm_worker.h"

#include "client/wire.h"
#include "query/id_groups.h"
#include "query/selection.h"

namespace skimdex {
namespace {

std::vector<RowRange> stretches_in(const Snapshot& snapshot, const std::vector<NumberedStretch>& numbered) {
  std::vector<RowRange> stretches;
  stretches.reserve(numbered.size());
  for (const auto& [extent, begin, end] : numbered)
    stretches.push_back({&snapshot.manifest().extents.at(extent), begin, end});
  return stretches;
}

CountWork::Answer work_on(const CountWork& work, const Snapshot& snapshot, Selection& selection) {
  const std::uint64_t events = selection.count_on_tags(stretches_in(snapshot, work.stretches));
  return {events, selection.remarks()};
}

ScanWork::Answer work_on(const ScanWork& work, const Snapshot& snapshot, Selection& selection) {
  return selection.scan_each(stretches_in(snapshot, work.stretches));
}

RepeatsWork::Answer work_on(const RepeatsWork& work, const Snapshot& snapshot, Selection& selection) {
  const EventSet slots(snapshot);
  IdGroups groups({{&slots, all_id_fields(snapshot)}});
  groups.keep_to(work.slice);
  selection.for_each_in([&](std::uint32_t segment) { return groups.needs(segment); },
                        [&](const Matches& matches) { groups.add(0, matches); });
  RepeatsWork::Answer answer{.events_without_id = groups.events_without_id(), .remarks = selection.remarks()};
  answer.ids = groups.finish_with_repeats({.threads = 1}, [&](const Sighting& event) {
    answer.places.push_back(std::uint64_t{event.slot} * kBlockRows + event.row);
  });
  return answer;
}

}  // namespace

struct FarmWorker::Open {
  explicit Open(const FarmSubject& subject) : dataset(subject.dataset), mark(subject.mark) {
    const std::shared_ptr<Store> store = open_store(dataset);
    if (store->describe(manifest_path(subject.version))) snapshot.emplace(store, subject.version);
    if (!snapshot || mark_of(snapshot->manifest()) != mark)
      fail(ErrorCode::kFailed, "a Dask worker does not see {}; put it on a shared file system, or at s3://", dataset);
  }

  std::string dataset;
  std::uint64_t mark;
  std::optional<Snapshot> snapshot;
};

FarmWorker::FarmWorker() = default;
FarmWorker::~FarmWorker() = default;

void FarmWorker::close() { open_.reset(); }

DatasetReply FarmWorker::run(const DatasetTask& task) {
  const auto subject = decode<FarmSubject>(task.subject);
  if (!open_ || open_->dataset != subject.dataset || open_->mark != subject.mark)
    open_ = std::make_unique<Open>(subject);
  WorkerPool unused({.threads = 1});
  Selection selection(*open_->snapshot, subject.cut, unused);
  const std::string answer =
      std::visit([&](const auto& work) { return encode(work_on(work, *open_->snapshot, selection)); },
                 decode<FarmWork>(task.work));
  return {encode_wire_record(RecordKind::kData, answer, true)};
}

}  // namespace skimdex
