#include "execute/dask_worker.h"

#include "client/wire.h"
#include "execute/dask_work.h"
#include "execute/sink_pass.h"

namespace skimdex::execute {
namespace {

SinkWork::Answer work_on(const SinkWork& work, const tag_index::Snapshot& snapshot, const Plan& plan,
                         tasks::WorkerPool& workers) {
  SinkPass pass(snapshot, plan, workers, nullptr);
  const std::vector<bool> are_on_tags = pass.schemas_on_tags();
  pass.run(work.events, [&](query::EventRange window) {
    query::Selection selection(snapshot, plan.cut, workers, nullptr, window);
    selection.keep_schemas([&](std::uint32_t schema) { return are_on_tags[schema]; });
    return selection;
  });
  return {std::move(pass.states), std::move(pass.notes)};
}

ScanWork::Answer work_on(const ScanWork& work, const tag_index::Snapshot& snapshot, const Plan& plan,
                         tasks::WorkerPool& workers) {
  std::vector<tag_index::RowRange> ranges;
  ranges.reserve(work.ranges.size());
  for (const auto& [extent, begin, end] : work.ranges)
    ranges.push_back({&snapshot.manifest().extents.at(extent), begin, end});
  return query::Selection(snapshot, plan.cut, workers).scan_each(ranges);
}

DuplicatesWork::Answer work_on(const DuplicatesWork& work, const tag_index::Snapshot& snapshot, const Plan& plan,
                               tasks::WorkerPool& workers) {
  const query::EventSet slots(snapshot);
  query::IdGroups groups({{&slots, query::all_id_fields(snapshot)}});
  groups.restrict_to(work.slice);
  query::Selection selection(snapshot, plan.cut, workers);
  std::vector<tag_index::RowRange> ranges = selection.candidate_ranges();
  std::erase_if(ranges, [&](const tag_index::RowRange& range) { return !groups.needs(range.extent->segment); });
  selection.for_each_in(ranges, [&](const query::Matches& matches) { groups.add(0, matches); });
  DuplicatesWork::Answer answer{.events_without_id = groups.events_without_id(), .notes = selection.notes()};
  answer.ids = groups.finish_with_repeats({.threads = 1, .on_notice = nullptr}, [&](const query::IdOccurrence& event) {
    answer.places.push_back(std::uint64_t{event.slot} * tag_index::kBlockRows + event.row);
  });
  return answer;
}

std::shared_ptr<const tag_index::Snapshot> open_subject(const DaskSubject& subject) {
  const std::shared_ptr<storage::Store> store = storage::open_store(subject.dataset);
  if (store->describe(tag_index::manifest_path(subject.version))) {
    auto snapshot = std::make_shared<const tag_index::Snapshot>(store, subject.version);
    if (snapshot->manifest_checksum() == subject.manifest_checksum) return snapshot;
  }
  fail(ErrorCode::kFailed, "a Dask worker does not see {}; put it on a shared file system, or at s3://",
       subject.dataset);
}

}  // namespace

tasks::DatasetReply DaskWorker::run(const tasks::DatasetTask& task) {
  const auto subject = decode<DaskSubject>(task.subject);
  if (!snapshot_ || dataset_ != subject.dataset || manifest_checksum_ != subject.manifest_checksum) {
    snapshot_ = open_subject(subject);
    dataset_ = subject.dataset;
    manifest_checksum_ = subject.manifest_checksum;
  }
  const tag_index::Snapshot snapshot(*snapshot_, subject.plan.language);
  // This work reads no files, so the pool starts no process.
  tasks::WorkerPool workers({.threads = 1});
  const std::string answer =
      std::visit([&](const auto& work) { return encode(work_on(work, snapshot, subject.plan, workers)); },
                 decode<DaskWork>(task.work));
  return {client::encode_wire_record(client::RecordKind::kData, answer, true)};
}

}  // namespace skimdex::execute
