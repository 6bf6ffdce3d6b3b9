#include "answers/answers.h"

#include "answers/event_answer.h"
#include "execute/remote.h"
#include "execute/source_bytes.h"
#include "skim/stubs.h"
#include "skimdex/upkeep.h"
#include "tag_index/segment.h"

namespace skimdex {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::uint64_t kPagesInAnswer = 8;
/// Listed events are sent once they fill a record, or have waited this long.
constexpr std::size_t kRecordBytes = 256 << 10;
constexpr std::chrono::milliseconds kLongestGathering{500};

class Answerer {
 public:
  Answerer(const OpenDataset& dataset, std::uint64_t manifest_checksum, const RecordSink& sink, const RunOptions& run)
      : dataset_(dataset),
        snapshot_(*dataset.snapshot),
        manifest_checksum_(manifest_checksum),
        sink_(sink),
        run_(run) {}

  template <typename Question>
  void operator()(const Question& call) {
    sink_(encode<typename Question::Answer>(answer_to(call)), false);
  }

  void operator()(const PlanCall& call) {
    PlanCall::Record record;
    std::size_t record_bytes = 0;
    Clock::time_point last_sent = Clock::now();
    std::uint64_t to_skip = call.events_received;
    const BatchVisitor take = [&](Rows::Data& rows) {
      if (record.names.empty()) record.names = rows.names;
      const std::size_t first = std::min<std::uint64_t>(to_skip, rows.size);
      to_skip -= first;
      if (first == rows.size) return;
      EncodedBatch& batch = record.batches.emplace_back(encode_batch(rows, first, record_bytes));
      if (call.plan.listing->has_places()) {
        rows.matches.rows = rows.matches.rows.subspan(first);
        record_bytes += batch.places.emplace(encode_matches(snapshot_, rows.matches)).rows.size() + 8;
      }
      if (record_bytes < kRecordBytes && Clock::now() - last_sent < kLongestGathering) return;
      sink_(encode(record), false);
      record.batches.clear();
      record_bytes = 0;
      last_sent = Clock::now();
    };
    const OpenDataset dataset = dataset_.with_definitions(call.plan.definitions);
    const std::unique_ptr<Executor> executor = Executor::of(dataset, run_);
    record.result = executor->run(call.plan, take);
    executor->finish();
    sink_(encode(record), false);
  }

  void operator()(const StubCall& call) {
    const std::unique_ptr<Executor> executor = Executor::of(dataset_, run_);
    fetch_stubs(*executor, call, [&](const NumberedRecord& stub) { sink_(encode(stub), false); });
    executor->finish();
  }

  void operator()(const BlockCall& call) {
    constexpr std::uint64_t kBytes = BlockCall::kBlockBytes;
    const std::uint64_t size = served_file(snapshot_, call.file).source.stamp.size_bytes;
    require_ordered(call.blocks, (size + kBytes - 1) / kBytes);
    if (count_entries(call.blocks) > BlockCall::kMaxBlocks)
      fail(ErrorCode::kBadRequest, "a call has at most {} blocks", BlockCall::kMaxBlocks);
    std::vector<EntryRange> ranges;
    for (const EntryRange& blocks : call.blocks)
      ranges.push_back({blocks.begin * kBytes, std::min(size, blocks.end * kBytes)});
    const std::string bytes = read_source_bytes(dataset_, call.file, ranges, run_);
    std::size_t offset = 0;
    for (const EntryRange& blocks : call.blocks) {
      for (std::uint64_t block = blocks.begin; block < blocks.end; ++block, offset += kBytes)
        sink_(encode(NumberedRecord{block, bytes.substr(offset, kBytes)}), true);
    }
  }

  void operator()(const EventCall& call) { answer_events(*Executor::of(dataset_, run_), call, sink_); }

 private:
  OpenCall::Answer answer_to(const OpenCall& call) {
    const std::uint64_t version = snapshot_.version();
    return {version,
            call.known_checksum == manifest_checksum_ ? "" : read_object(snapshot_.store(), manifest_path(version))};
  }

  VersionsCall::Answer answer_to(const VersionsCall& call) {
    if (dataset_.remote) return dataset_.remote->ask(call, run_);
    VersionsCall::Answer all;
    for (const VersionDescription& each : versions(dataset_.name))
      all.push_back({each.is_expired, each.made.time_since_epoch().count(), each.command, each.files, each.events});
    return all;
  }

  PagesCall::Answer answer_to(const PagesCall& call) {
    const std::vector<std::string>& names = snapshot_.manifest().file_pages;
    PagesCall::Answer pages;
    for (std::uint64_t page = call.first; page < names.size() && pages.size() < kPagesInAnswer; ++page)
      pages.push_back(read_object(snapshot_.store(), file_page_path(names[page])));
    return pages;
  }

  std::string answer_to(const SegmentCall& call) {
    if (dataset_.remote) return dataset_.remote->ask(call, run_);
    const std::vector<SegmentInfo>& segments = snapshot_.manifest().segments;
    if (call.segment >= segments.size()) fail(ErrorCode::kBadRequest, "there is no segment {}", call.segment);
    const std::unique_ptr<Blob> blob = snapshot_.store().open(segment_path(segments[call.segment].name));
    require_ordered({call.bytes}, blob->size());
    const std::uint64_t size = call.bytes.end - call.bytes.begin;
    if (size > SegmentCall::kMaxBytes)
      fail(ErrorCode::kBadRequest, "a call has at most {} bytes", SegmentCall::kMaxBytes);
    return std::string(blob->read(call.bytes.begin, size));
  }

  bool answer_to(const VerifyCall& call) {
    if (!call.files.empty() && std::ranges::max(call.files) >= snapshot_.manifest().file_numbers)
      fail(ErrorCode::kBadRequest, "there is no file number {}", std::ranges::max(call.files));
    dataset_.require_unchanged(call.files, run_);
    return true;
  }

  CheckCall::Answer answer_to(const CheckCall& call) {
    return Executor::of(dataset_, run_)->check(call.is_deep ? CheckDepth::kAllBytes : CheckDepth::kQuick);
  }

  Explanation answer_to(const ExplainCall& call) {
    return Executor::of(dataset_.with_definitions(call.plan.definitions), run_)->explain(call.plan.cut);
  }

  const OpenDataset& dataset_;
  const Snapshot& snapshot_;
  std::uint64_t manifest_checksum_;
  const RecordSink& sink_;
  const RunOptions& run_;
};

}  // namespace

void answer(const OpenDataset& dataset, std::uint64_t manifest_checksum, const Call& call, const RecordSink& sink,
            const RunOptions& run) {
  std::visit(Answerer(dataset, manifest_checksum, sink, run), call);
}

}  // namespace skimdex
