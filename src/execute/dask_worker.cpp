#include "execute/dask_worker.h"

#include "client/wire.h"
#include "execute/dask_work.h"
#include "execute/sink_pass.h"

namespace skimdex {
namespace {

SinkWork::Answer work_on(const SinkWork& work, const Snapshot& snapshot, const Plan& plan, WorkerPool& workers) {
  SinkPass pass(snapshot, plan, workers, nullptr);
  const std::vector<bool> are_on_tags = pass.schemas_on_tags();
  pass.run(work.events, [&](EventRange window) {
    Selection selection(snapshot, plan.cut, workers, nullptr, window);
    selection.keep_schemas([&](std::uint32_t schema) { return are_on_tags[schema]; });
    return selection;
  });
  return {std::move(pass.states), std::move(pass.notes)};
}

ScanWork::Answer work_on(const ScanWork& work, const Snapshot& snapshot, const Plan& plan, WorkerPool& workers) {
  std::vector<RowRange> ranges;
  ranges.reserve(work.ranges.size());
  for (const auto& [extent, begin, end] : work.ranges)
    ranges.push_back({&snapshot.manifest().extents.at(extent), begin, end});
  return Selection(snapshot, plan.cut, workers).scan_each(ranges);
}

DuplicatesWork::Answer work_on(const DuplicatesWork& work, const Snapshot& snapshot, const Plan& plan,
                               WorkerPool& workers) {
  const EventSet slots(snapshot);
  IdGroups groups({{&slots, all_id_fields(snapshot)}});
  groups.keep_to(work.slice);
  Selection selection(snapshot, plan.cut, workers);
  std::vector<RowRange> ranges = selection.candidate_ranges();
  std::erase_if(ranges, [&](const RowRange& range) { return !groups.needs(range.extent->segment); });
  selection.for_each_in(ranges, [&](const Matches& matches) { groups.add(0, matches); });
  DuplicatesWork::Answer answer{.events_without_id = groups.events_without_id(), .notes = selection.notes()};
  answer.ids = groups.finish_with_repeats({.threads = 1, .on_notice = nullptr}, [&](const Sighting& event) {
    answer.places.push_back(std::uint64_t{event.slot} * kBlockRows + event.row);
  });
  return answer;
}

std::shared_ptr<const Snapshot> open_subject(const DaskSubject& subject) {
  const std::shared_ptr<Store> store = open_store(subject.dataset);
  if (store->describe(manifest_path(subject.version))) {
    auto snapshot = std::make_shared<const Snapshot>(store, subject.version);
    if (snapshot->manifest_checksum() == subject.manifest_checksum) return snapshot;
  }
  fail(ErrorCode::kFailed, "a Dask worker does not see {}; put it on a shared file system, or at s3://",
       subject.dataset);
}

}  // namespace

DatasetReply DaskWorker::run(const DatasetTask& task) {
  const auto subject = decode<DaskSubject>(task.subject);
  if (!snapshot_ || dataset_ != subject.dataset || manifest_checksum_ != subject.manifest_checksum) {
    snapshot_ = open_subject(subject);
    dataset_ = subject.dataset;
    manifest_checksum_ = subject.manifest_checksum;
  }
  const Snapshot snapshot(*snapshot_, subject.plan.definitions);
  // This work reads no files, so the pool starts no process.
  WorkerPool workers({.threads = 1});
  const std::string answer =
      std::visit([&](const auto& work) { return encode(work_on(work, snapshot, subject.plan, workers)); },
                 decode<DaskWork>(task.work));
  return {encode_wire_record(RecordKind::kData, answer, true)};
}

}  // namespace skimdex
