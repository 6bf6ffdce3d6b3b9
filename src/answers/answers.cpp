#include "answers/answers.h"

#include "answers/event_answer.h"
#include "base/ranges.h"
#include "dataset/histogram.h"
#include "execute/remote.h"
#include "execute/row_records.h"
#include "execute/source_bytes.h"
#include "skim/stubs.h"
#include "skimdex/upkeep.h"
#include "tag_index/segment.h"

namespace skimdex {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::uint64_t kPagesInAnswer = 8;
constexpr std::size_t kRecordBytes = 256 << 10;
constexpr std::chrono::milliseconds kLongestGathering{500};

/// Gathers a Record until it is large or old enough to send.
template <typename Record>
class Gatherer {
 public:
  explicit Gatherer(const RecordSink& sink) : sink_(sink) {}

  Record& record() { return record_; }
  void note_growth(std::size_t bytes) {
    bytes_ += bytes;
    if (bytes_ >= kRecordBytes || Clock::now() - last_sent_ > kLongestGathering) send();
  }
  void send() {
    sink_(encode(std::exchange(record_, {})), false);
    bytes_ = 0;
    last_sent_ = Clock::now();
  }

 private:
  const RecordSink& sink_;
  Record record_;
  std::size_t bytes_ = 0;
  Clock::time_point last_sent_ = Clock::now();
};

/// How many of the next `count` items the client has had, of the `had` that are left.
std::size_t take_had(std::uint64_t& had, std::size_t count) {
  const std::size_t taken = std::min<std::uint64_t>(had, count);
  had -= taken;
  return taken;
}

class Answerer {
 public:
  Answerer(const Dataset& dataset, std::uint64_t mark, const RecordSink& sink, const RunOptions& run)
      : dataset_(dataset),
        state_(Dataset::State::of(dataset)),
        snapshot_(*state_.snapshot),
        mark_(mark),
        sink_(sink),
        run_(run) {}

  template <typename Question>
  void operator()(const Question& call) {
    sink_(encode<typename Question::Answer>(answer_to(call)), false);
  }

  void operator()(const RowsCall& call) {
    Gatherer<RowsCall::Record> out(sink_);
    std::vector<std::string> names;
    std::uint64_t had = call.rows_had;
    const RowVisitor take = [&](const Rows& rows) {
      if (names.empty()) names = rows.columns();
      const std::size_t first = take_had(had, rows.size());
      if (first == rows.size()) return;
      std::size_t bytes = 0;
      if (out.record().names.empty()) out.record().names = names;
      out.record().batches.push_back(batch_of(rows, first, bytes));
      out.note_growth(bytes);
    };
    Summary summary;
    if (call.verb == RowsCall::Verb::kPick) {
      PickReport picked = dataset_.pick(call.ids, call.columns, take, run_);
      summary = {picked.events, std::move(picked.not_found)};
    } else {
      summary.count = call.verb == RowsCall::Verb::kSelect ? dataset_.select(call.cut, call.columns, take, run_)
                                                           : dataset_.duplicates(call.cut, call.columns, take, run_);
    }
    out.record().names = std::move(names);
    out.record().summary = std::move(summary);
    out.send();
  }

  void operator()(const MatchCall& call) {
    Gatherer<MatchCall::Record> out(sink_);
    std::uint64_t had = call.events_had;
    const MatchVisitor take = [&](const Matches& matches) {
      Matches rest = matches;
      rest.rows = matches.rows.subspan(take_had(had, matches.rows.size()));
      rest.entry_offset = 0;
      if (rest.rows.empty()) return;
      EntryRanges rows;
      rest.add_entries(rows);
      const auto extent = static_cast<std::uint64_t>(matches.extent - snapshot_.manifest().extents.data());
      out.record().blocks.push_back({extent, matches.block, encode_ranges(rows)});
      out.note_growth(out.record().blocks.back().packed_rows.size() + 8);
    };
    Query query(state_, run_);
    Summary summary;
    if (call.cut) {
      if (!call.minds_mixing) query.accept_versions();
      query.for_each(*call.cut, take);
    } else {
      Query::Found found = query.find(call.ids, call.minds_mixing);
      found.events.for_each(take);
      summary.not_found = std::move(found.not_found);
    }
    query.finish();
    out.record().summary = std::move(summary);
    out.send();
  }

  void operator()(const StubCall& call) {
    Query query(state_, run_);
    fetch_stubs(query, call, [&](const NumberedRecord& stub) { sink_(encode(stub), false); });
    query.finish();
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
    const std::string bytes = read_source_bytes(state_, call.file, ranges, run_);
    std::size_t offset = 0;
    for (const EntryRange& blocks : call.blocks) {
      for (std::uint64_t block = blocks.begin; block < blocks.end; ++block, offset += kBytes)
        sink_(encode(NumberedRecord{block, bytes.substr(offset, kBytes)}), true);
    }
  }

  void operator()(const EventCall& call) {
    Query query(state_, run_);
    answer_events(query, call, sink_);
  }

 private:
  OpenCall::Answer answer_to(const OpenCall& call) {
    const std::uint64_t version = snapshot_.version();
    return {version, call.known_mark == mark_ ? "" : read_object(snapshot_.store(), manifest_path(version))};
  }

  VersionsCall::Answer answer_to(const VersionsCall& call) {
    if (state_.remote) return state_.remote->ask(call, run_);
    VersionsCall::Answer all;
    for (const VersionDescription& each : versions(state_.name))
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
    if (state_.remote) return state_.remote->ask(call, run_);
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
    state_.require_unchanged(call.files, run_);
    return true;
  }

  Extremes answer_to(const RangeCall& call) {
    Query query(state_, run_);
    const Extremes found = find_extremes(query, call);
    query.finish();
    return found;
  }

  HistogramCall::Answer answer_to(const HistogramCall& call) {
    Query query(state_, run_);
    HistogramCall::Answer filled = fill_histograms(query, call);
    query.finish();
    return filled;
  }

  CheckCall::Answer answer_to(const CheckCall& call) {
    return dataset_.check(run_, call.is_deep ? CheckDepth::kAllBytes : CheckDepth::kQuick);
  }
  std::uint64_t answer_to(const CountCall& call) { return dataset_.count(call.cut, run_); }
  Explanation answer_to(const ExplainCall& call) { return dataset_.explain(call.cut, run_); }
  LumiMask answer_to(const LumiCall& call) { return dataset_.lumi_blocks(call.cut, run_); }
  CutFlow answer_to(const CutFlowCall& call) { return dataset_.cutflow(call.cuts, call.weight, call.cut, run_); }
  Overlap answer_to(const OverlapCall& call) { return dataset_.overlap(call.cuts, call.weight, call.cut, run_); }

  const Dataset& dataset_;
  Dataset::State& state_;
  const Snapshot& snapshot_;
  std::uint64_t mark_;
  const RecordSink& sink_;
  const RunOptions& run_;
};

}  // namespace

void answer(const Dataset& dataset, std::uint64_t mark, const Call& call, const RecordSink& sink,
            const RunOptions& run) {
  std::visit(Answerer(dataset, mark, sink, run), call);
}

}  // namespace skimdex
