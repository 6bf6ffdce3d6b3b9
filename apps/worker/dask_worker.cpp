#include "worker/dask_worker.h"

#include <unistd.h>

#include "client/wire.h"
#include "execute/dask_work.h"
#include "execute/fingerprints.h"
#include "execute/local_executor.h"
#include "skim/part_batch.h"

namespace skimdex {
namespace {

using execute::DuplicatesWork, execute::ListingWork, execute::SinkWork;

struct AnswerIsFull : std::exception {};

std::shared_ptr<const tag_index::Snapshot> open_version(const execute::DaskSubject& subject) {
  const std::shared_ptr<storage::Store> store = storage::open_store(subject.dataset);
  if (store->describe(tag_index::manifest_path(subject.version))) {
    auto snapshot = std::make_shared<const tag_index::Snapshot>(store, subject.version);
    if (snapshot->manifest_checksum() == subject.manifest_checksum) return snapshot;
  }
  fail(ErrorCode::kFailed, "a Dask worker does not see {}; put it on a shared file system, or at s3://",
       subject.dataset);
}

tasks::DatasetReply reply_with(std::string answer, const tasks::DatasetTask& task) {
  if (task.place.outputs > 0) return {.outputs = {std::move(answer)}};
  return {client::encode_wire_record(client::RecordKind::kData, answer, true)};
}

bool is_in_writable_folder(const std::filesystem::path& file) {
  return ::access(file.c_str(), F_OK) == 0 && ::access(file.parent_path().c_str(), W_OK) == 0;
}

SinkWork::Answer merged(const tasks::DatasetTask& task, const execute::Plan& plan) {
  SinkWork::Answer sum;
  for (const std::string& input : task.inputs) {
    auto more = decode<SinkWork::Answer>(input);
    aggregate::merge_states(sum.states, more.states, plan.sinks);
    sum.notes.add(std::move(more.notes));
  }
  return sum;
}

SinkWork::Answer work_on(const SinkWork& work, execute::Plan plan, execute::LocalExecutor& executor) {
  plan.events = work.events;
  SinkWork::Answer answer{executor.compute(plan, {}).states};
  answer.notes = executor.take_notes();
  return answer;
}

ListingWork::Answer work_on(const ListingWork& work, execute::Plan plan, execute::LocalExecutor& executor) {
  plan.events = work.events;
  plan.listing->warns_of_changed_files = false;
  ListingWork::Answer answer{.end = work.events.end};
  std::size_t bytes = 0;
  const query::BatchVisitor take = [&](Rows::Data& rows) {
    if (rows.size == 0) return;
    const query::Matches& matches = rows.matches;
    if (bytes >= ListingWork::kMaxAnswerBytes) {
      answer.end = matches.extent->position_of(matches.block * tag_index::kBlockRows + matches.rows[0]);
      throw AnswerIsFull();
    }
    execute::EncodedBatch& batch = answer.batches.emplace_back(execute::encode_batch(rows, 0, bytes));
    bytes += batch.places.emplace(execute::encode_matches(matches)).rows.size() + sizeof batch;
  };
  try {
    executor.compute(plan, take);
  } catch (const AnswerIsFull&) {  // NOLINT(bugprone-empty-catch): the answer says where it ends
  }
  answer.notes = executor.take_notes();
  return answer;
}

tasks::DatasetReply work_on(const DuplicatesWork& work, const tasks::DatasetTask& task, const execute::Plan& plan,
                            execute::LocalExecutor& executor) {
  const tag_index::Snapshot& snapshot = executor.snapshot();
  query::IdGroups groups({{&snapshot, query::all_id_fields(snapshot)}}, work.expected_events);
  const std::vector<std::string> further = execute::further_id_fields(snapshot);
  if (!further.empty()) groups.use_fingerprints();
  groups.restrict_to(work.slice);
  for (const query::EventRange& events : work.events) {
    executor.restrict_to(events);
    execute::add_events(executor, plan.cut, further, groups);
  }
  DuplicatesWork::Answer answer{.events_without_id = groups.events_without_id()};
  answer.notes = executor.take_notes();
  for (const std::string& input : task.inputs) {
    auto more = decode<DuplicatesWork::Answer>(input);
    groups.add_piece(more.piece);
    answer.events_without_id += more.events_without_id;
    answer.notes.add(std::move(more.notes));
  }
  if (work.bits == 0) {
    answer.ids = groups.finish_with_repeats(executor.options(), [&](const query::IdOccurrence& event) {
      answer.places.push_back(std::uint64_t{event.slot} * tag_index::kBlockRows + event.row);
    });
    return reply_with(encode(answer), task);
  }
  // The counts and notes go on with the first piece.
  tasks::DatasetReply reply;
  for (std::string& piece : groups.divide(static_cast<int>(work.bits_used), static_cast<int>(work.bits))) {
    answer.piece = std::move(piece);
    reply.outputs.push_back(encode(std::exchange(answer, {})));
  }
  return reply;
}

}  // namespace

tasks::DatasetReply DaskWorker::run(const tasks::DatasetTask& task) {
  using enum execute::WorkKind;
  const auto subject = decode<execute::DaskSubject>(task.subject);
  const auto kind = decode<execute::WorkKind>(task.work);
  const std::string_view work = std::string_view(task.work).substr(1);
  if (kind == kFolder) return reply_with(encode(is_in_writable_folder(decode<execute::FolderWork>(work).file)), task);
  if (kind == kSinks && !task.inputs.empty()) return reply_with(encode(merged(task, subject.plan)), task);

  execute::OpenDataset dataset{subject.name};
  dataset.snapshot = open_version(subject);
  dataset.resources = resources_;
  std::vector<std::string> notices;
  RunOptions run{.threads = 1, .on_notice = nullptr, .cache = {.enabled = subject.uses_cache}, .libraries = libraries_};
  if (kind == kParts) run.on_notice = [&](std::string_view notice) { notices.emplace_back(notice); };
  execute::LocalExecutor executor(dataset.with_language(subject.plan.language), run);
  executor.workers().trust_only(subject.trusted);

  if (kind == kParts) {
    skim::PartBatch::Answer answer = skim::write_batch(decode<skim::PartBatch>(work), executor);
    executor.finish();
    answer.notices = std::move(notices);
    return reply_with(encode(answer), task);
  }
  tasks::DatasetReply reply =
      kind == kSinks     ? reply_with(encode(work_on(decode<SinkWork>(work), subject.plan, executor)), task)
      : kind == kListing ? reply_with(encode(work_on(decode<ListingWork>(work), subject.plan, executor)), task)
                         : work_on(decode<DuplicatesWork>(work), task, subject.plan, executor);
  executor.finish();
  return reply;
}

}  // namespace skimdex
