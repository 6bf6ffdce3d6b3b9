#include "answers/answers.h"

#include "answers/event_answer.h"
#include "execute/remote.h"
#include "execute/source_bytes.h"
#include "skim/stubs.h"
#include "skimdex/upkeep.h"
#include "tag_index/segment.h"

namespace skimdex::answers {
namespace {

using Clock = std::chrono::steady_clock;

/// Listed events are sent once they fill a record, or have waited this long.
constexpr std::size_t kRecordBytes = 256 << 10;
constexpr std::chrono::milliseconds kMaxBatchDelay{500};

class Answerer {
 public:
  Answerer(const execute::OpenDataset& dataset, std::uint64_t manifest_checksum, const RecordSink& sink,
           const RunOptions& run)
      : dataset_(dataset),
        snapshot_(*dataset.snapshot),
        manifest_checksum_(manifest_checksum),
        sink_(sink),
        run_(run) {}

  template <typename Question>
  void operator()(const Question& call) {
    sink_(encode<typename Question::Answer>(answer_to(call)), false);
  }

  void operator()(const execute::PlanCall& call) {
    execute::PlanCall::Record record;
    std::size_t record_bytes = 0;
    Clock::time_point last_sent = Clock::now();
    std::uint64_t to_skip = call.events_received;
    const query::BatchVisitor take = [&](Rows::Data& rows) {
      if (record.names.empty()) record.names = rows.names;
      const std::size_t first = std::min<std::uint64_t>(to_skip, rows.size);
      to_skip -= first;
      if (first == rows.size) return;
      execute::EncodedBatch& batch = record.batches.emplace_back(execute::encode_batch(rows, first, record_bytes));
      if (call.plan.listing->has_places()) {
        rows.matches.rows = rows.matches.rows.subspan(first);
        record_bytes += batch.places.emplace(execute::encode_matches(rows.matches)).rows.size() + 8;
      }
      if (record_bytes < kRecordBytes && Clock::now() - last_sent < kMaxBatchDelay) return;
      sink_(encode(record), false);
      record.batches.clear();
      record_bytes = 0;
      last_sent = Clock::now();
    };
    const execute::OpenDataset dataset = dataset_.with_language(call.plan.language);
    const std::unique_ptr<execute::Executor> executor = execute::Executor::of(dataset, run_);
    record.result = executor->run(call.plan, take);
    executor->finish();
    sink_(encode(record), false);
  }

  void operator()(const execute::StubCall& call) {
    const std::unique_ptr<execute::Executor> executor = execute::Executor::of(dataset_, run_);
    skim::fetch_stubs(*executor, call, [&](const execute::NumberedRecord& stub) { sink_(encode(stub), false); });
    executor->finish();
  }

  void operator()(const execute::BlockCall& call) {
    constexpr std::uint64_t kBytes = execute::BlockCall::kBlockBytes;
    const std::uint64_t size = execute::served_file(snapshot_, call.file).source.stamp.size_bytes;
    execute::require_ordered(call.blocks, (size + kBytes - 1) / kBytes);
    if (count_entries(call.blocks) > execute::BlockCall::kMaxBlocks)
      fail(ErrorCode::kBadRequest, "a call has at most {} blocks", execute::BlockCall::kMaxBlocks);
    std::vector<EntryRange> ranges;
    for (const EntryRange& blocks : call.blocks)
      ranges.push_back({blocks.begin * kBytes, std::min(size, blocks.end * kBytes)});
    const std::string bytes = execute::read_source_bytes(dataset_, call.file, ranges, run_);
    std::size_t offset = 0;
    for (const EntryRange& blocks : call.blocks) {
      for (std::uint64_t block = blocks.begin; block < blocks.end; ++block, offset += kBytes)
        sink_(encode(execute::NumberedRecord{block, bytes.substr(offset, kBytes)}), true);
    }
  }

  void operator()(const execute::EventCall& call) {
    answer_events(*execute::Executor::of(dataset_, run_), call, sink_);
  }

 private:
  execute::OpenCall::Answer answer_to(const execute::OpenCall& call) {
    const std::uint64_t version = snapshot_.version();
    return {version, call.known_checksum == manifest_checksum_
                         ? ""
                         : execute::read_object(snapshot_.store(), tag_index::manifest_path(version))};
  }

  execute::VersionsCall::Answer answer_to(const execute::VersionsCall& call) {
    if (dataset_.remote) return dataset_.remote->ask(call, run_);
    execute::VersionsCall::Answer all;
    for (const VersionDescription& each : versions(dataset_.name))
      all.push_back({each.is_expired, each.made.time_since_epoch().count(), each.command, each.files, each.events});
    return all;
  }

  execute::ObjectCall::Answer answer_to(const execute::ObjectCall& call) {
    const std::size_t slash = std::min(call.name.find('/'), call.name.size());
    const std::string folder = call.name.substr(0, slash);
    const bool is_of_index = (folder == "pages" || folder == "segments" || folder == "files") &&
                             call.name.find_first_not_of("0123456789abcdef-", slash + 1) == std::string::npos;
    if (!is_of_index || (!dataset_.remote && !snapshot_.store().describe(call.name)))
      fail(ErrorCode::kBadRequest, "the dataset has no object {}", call.name);
    execute::require_ordered({call.bytes}, UINT64_MAX);
    if (call.bytes.end - call.bytes.begin > execute::ObjectCall::kMaxBytes)
      fail(ErrorCode::kBadRequest, "a call has at most {} bytes", execute::ObjectCall::kMaxBytes);
    if (dataset_.remote && folder == "segments") return dataset_.remote->ask(call, run_);
    const std::unique_ptr<storage::Blob> blob = snapshot_.store().open(call.name);
    const std::uint64_t begin = std::min(call.bytes.begin, blob->size());
    return {blob->size(), std::string(blob->read(begin, std::min(call.bytes.end, blob->size()) - begin))};
  }

  bool answer_to(const execute::VerifyCall& call) {
    if (!call.files.empty() && std::ranges::max(call.files) >= snapshot_.manifest().file_numbers)
      fail(ErrorCode::kBadRequest, "there is no file number {}", std::ranges::max(call.files));
    dataset_.require_unchanged(call.files, run_);
    return true;
  }

  execute::CheckCall::Answer answer_to(const execute::CheckCall& call) {
    return execute::Executor::of(dataset_, run_)->check(call.is_deep ? CheckDepth::kAllBytes : CheckDepth::kQuick);
  }

  Explanation answer_to(const execute::ExplainCall& call) {
    return execute::Executor::of(dataset_.with_language(call.plan.language), run_)->explain(call.plan.cut);
  }

  const execute::OpenDataset& dataset_;
  const tag_index::Snapshot& snapshot_;
  std::uint64_t manifest_checksum_;
  const RecordSink& sink_;
  const RunOptions& run_;
};

}  // namespace

void answer(const execute::OpenDataset& dataset, std::uint64_t manifest_checksum, const execute::Call& call,
            const RecordSink& sink, const RunOptions& run) {
  std::visit(Answerer(dataset, manifest_checksum, sink, run), call);
}

}  // namespace skimdex::answers
