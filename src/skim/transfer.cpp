#include "skim/transfer.h"

#include "base/environment.h"
#include "base/ranges.h"
#include "base/report.h"
#include "base/text.h"
#include "client/client.h"

namespace skimdex::skim {
namespace {

using Clock = std::chrono::steady_clock;

/// A request should last long enough to repay its round trip, and no longer, since a broken link loses part of it.
constexpr double kTargetSeconds = 3;
constexpr double kFirstBatchBytes = 2e6;
constexpr double kMinBatchBytes = 256e3;
constexpr double kMinRetryBytes = 32e3;
constexpr double kMaxBatchBytes = 64e6;
/// These bound the size of a request.
constexpr double kMinEntryBytes = 64;
constexpr std::size_t kMaxRequestsInBatch = 48;

}  // namespace

EntryRanges Transfer::PendingEntries::first_entries(double max_bytes) const {
  EntryRanges first;
  auto count = static_cast<std::uint64_t>(max_bytes / entry_bytes) + 1;
  for (auto range = entries.begin(); range != entries.end() && count > 0; ++range) {
    const std::uint64_t taken = std::min(count, range->end - range->begin);
    first.push_back({range->begin, range->begin + taken});
    count -= taken;
  }
  return first;
}

Transfer::Transfer(const execute::Remote& remote, const RunOptions& run, const std::string& journal,
                   const std::filesystem::path& scratch)
    : remote_(remote),
      run_(run),
      max_streams_(env_number("SKIMDEX_STREAMS", 8, 64)),
      journal_(journal, scratch / "received.cells"),
      batch_bytes_(kFirstBatchBytes) {}

Transfer::~Transfer() {
  {
    const std::scoped_lock lock(mutex_);
    is_stopping_ = true;
    changed_.notify_all();
  }
  for (std::thread& stream : streams_) stream.join();
}

void Transfer::submit(const SkimSource& source, const std::vector<tasks::TreeRequest>& requests, Handler on_reply) {
  const std::scoped_lock lock(mutex_);
  Submission& submission = submissions_.emplace_back();
  submission.on_reply = std::move(on_reply);
  for (const tasks::TreeRequest& request : requests) {
    const bool is_side_tree = !source.holds_events(request.tree);
    PendingEntries pending{&submission, submission.reply.frames.size()};
    pending.call_request = {{source.number, source.member}, request.tree.path, request.branches};
    pending.key = source.key_of(request.tree);
    pending.entries =
        journal_.find(pending.key, request.branches, request.entries, submission.reply.frames.emplace_back());
    pending.entry_bytes = std::max(kMinEntryBytes, is_side_tree ? 0 : source.bytes_per_event());
    const std::uint64_t due = count_entries(pending.entries);
    if (!is_side_tree && source.member == 0) events_resumed_ += count_entries(request.entries) - due;
    if (due == 0) continue;
    submission.entries_due += due;
    waiting_bytes_ += pending.bytes();
    waiting_.push_back(std::move(pending));
  }
}

bool Transfer::deliver_next() {
  std::unique_lock lock(mutex_);
  if (submissions_.empty()) return false;
  // Streams start only now, so that their first requests are not for one file each.
  while (streams_.size() < max_streams_ && !waiting_.empty()) streams_.emplace_back([this] { run_stream(); });
  changed_.notify_all();
  while (true) {
    for (const std::string& notice : std::exchange(notices_, {})) notify(run_, "{}", notice);
    throw_if_cancelled(run_);
    if (failure_) std::rethrow_exception(failure_);
    if (submissions_.front().entries_due == 0) break;
    changed_.wait_for(lock, std::chrono::milliseconds(100));
  }
  Submission submission = std::move(submissions_.front());
  submissions_.pop_front();
  lock.unlock();
  submission.on_reply(std::move(submission.reply));
  return true;
}

void Transfer::complete() {
  const std::scoped_lock lock(mutex_);
  journal_.discard();
  if (events_resumed_ > 0) notify(run_, "resumed a transfer, of which {} had come", counted(events_resumed_, "event"));
}

std::vector<Transfer::PendingEntries> Transfer::take_batch(double& bytes) {
  // Near the end, all streams should still have a share.
  const auto streams = static_cast<double>(max_streams_);
  const double max_bytes = std::min(batch_bytes_, std::max(kMinBatchBytes, waiting_bytes_ / streams));
  std::vector<PendingEntries> batch;
  bytes = 0;
  while (!waiting_.empty() && bytes < max_bytes && batch.size() < kMaxRequestsInBatch) {
    PendingEntries& next = waiting_.front();
    batch.emplace_back(next).entries = next.first_entries(max_bytes - bytes);
    next.entries = difference(next.entries, batch.back().entries);
    bytes += batch.back().bytes();
    if (next.entries.empty()) waiting_.pop_front();
  }
  waiting_bytes_ -= bytes;
  return batch;
}

void Transfer::run_stream() {
  std::unique_lock lock(mutex_);
  try {
    while (true) {
      changed_.wait(lock, [&] { return is_stopping_ || !waiting_.empty(); });
      if (is_stopping_) return;
      double bytes = 0;
      std::vector<PendingEntries> batch = take_batch(bytes);
      lock.unlock();
      const Clock::time_point start = Clock::now();
      fetch(batch, bytes);
      const double seconds = std::chrono::duration<double>(Clock::now() - start).count();
      lock.lock();
      if (bytes >= batch_bytes_ || seconds > kTargetSeconds) {
        const double fitting = std::clamp(bytes * kTargetSeconds / seconds, batch_bytes_ / 2, batch_bytes_ * 2);
        batch_bytes_ = std::clamp(fitting, kMinBatchBytes, kMaxBatchBytes);
      }
    }
  } catch (const std::exception&) {
    if (!lock.owns_lock()) lock.lock();
    if (!is_stopping_.exchange(true)) failure_ = std::current_exception();
    changed_.notify_all();
  }
}

void Transfer::fetch(std::vector<PendingEntries>& batch, double bytes) {
  // A broken link loses the whole chunk in flight, so an unreliable one makes progress only with small chunks.
  double max_bytes = bytes;
  bool is_retry = false;
  const auto ask = [&] {
    if (std::exchange(is_retry, true)) max_bytes = std::max(kMinRetryBytes, max_bytes / 4);
    std::erase_if(batch, [](const PendingEntries& pending) { return pending.entries.empty(); });
    execute::EventCall call;
    double room = max_bytes;
    for (auto pending = batch.begin(); pending != batch.end() && room > 0; ++pending) {
      call.requests.emplace_back(pending->call_request).encoded_entries = encode_ranges(pending->first_entries(room));
      room -= pending->bytes();
    }
    return call;
  };
  const auto take = [&](std::string_view encoded) {
    const auto record = decode<execute::EventCall::Record>(encoded);
    EntryRanges entries = decode_ranges(record.encoded_entries);
    if (record.request_index >= batch.size() || entries.empty() ||
        intersection(entries, batch[record.request_index].entries) != entries)
      fail(ErrorCode::kDamaged, "{} sent events that were not asked for", remote_.url());
    PendingEntries& pending = batch[record.request_index];
    pending.entries = difference(pending.entries, entries);
    const std::scoped_lock lock(mutex_);
    // After a failed write, the journal's end is not known.
    if (is_stopping_) fail(ErrorCode::kCancelled, "interrupted");
    try {
      cache::Frame frame = journal_.add(pending.key, pending.call_request.branches, std::move(entries), record.chunk);
      pending.submission->entries_due -= count_entries(frame.entries);
      pending.submission->reply.frames[pending.request].push_back(std::move(frame));
      pending.submission->reply.bytes_read += encoded.size();
    } catch (const Error&) {
      is_stopping_ = true;
      failure_ = std::current_exception();
    }
    changed_.notify_all();
  };
  RunOptions run{.cancel = &is_stopping_};
  run.cache.enabled = run_.cache.enabled;
  run.on_notice = [this](std::string_view notice) {
    const std::scoped_lock lock(mutex_);
    if (!std::exchange(has_reported_retry_, true)) notices_.emplace_back(notice);
  };
  const auto entries_due = [&] {
    std::uint64_t due = 0;
    for (const PendingEntries& pending : batch) due += count_entries(pending.entries);
    return due;
  };
  for (std::uint64_t due = entries_due(); due > 0; max_bytes *= 2) {
    is_retry = false;
    remote_.stream(ask, take, run);
    const std::uint64_t before = std::exchange(due, entries_due());
    if (due == before) fail(ErrorCode::kDamaged, "{} left out some events", remote_.url());
  }
}

}  // namespace skimdex::skim
