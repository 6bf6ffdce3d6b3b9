#include "skim/event_fetcher.h"

namespace skimdex::skim {
namespace {

/// A range of a file is divided among workers only if each gets this many bytes.
constexpr double kMinBytesInTask = 32e6;
/// A Dask task returns what it fetched in one message, whose size this bounds.
constexpr double kMaxSentBytes = 64e6;
/// Bounds the fetches that the cache has served, and that wait in memory for earlier ones.
constexpr std::size_t kMaxPendingFetches = 256;
/// Bounds what a killed transfer can lose if it has no journal.
constexpr std::uint64_t kMaxUnflushedBytes = 64 << 20;

}  // namespace

EventFetcher::EventFetcher(execute::Executor& executor, const std::filesystem::path& scratch, const std::string& output)
    : workers_(executor.workers()),
      cache_(executor.cache()),
      resources_(*executor.dataset().resources),
      scratch_(scratch),
      cached_(scratch / "cached.cells"),
      queue_(workers_) {
  if (resources_.shared_chunks) shared_ = resources_.shared_chunks->current();
  if (!executor.dataset().remote) return;
  transfer_.emplace(*executor.dataset().remote, executor.options(), output.empty() ? "" : Journal::path_beside(output),
                    scratch);
  if (output.empty()) bytes_at_next_flush_ = kMaxUnflushedBytes;
}

std::uint32_t EventFetcher::task_count_for(const SkimSource& source, const tasks::TreeRequest& request) const {
  if (transfer_ || !source.holds_events(request.tree)) return 1;
  const auto span = static_cast<double>(request.entries.back().end - request.entries.front().begin);
  const auto most = static_cast<double>(std::min<std::uint64_t>(workers_.capacity(), count_entries(request.entries)));
  const double entry_bytes = source.bytes_per_event();
  const double sent_bytes = workers_.has_dask_cluster() && !workers_.shares_folder(scratch_)
                                ? static_cast<double>(count_entries(request.entries)) * entry_bytes
                                : 0;
  return static_cast<std::uint32_t>(
      std::max(std::clamp(span * entry_bytes / kMinBytesInTask, 1.0, most), sent_bytes / kMaxSentBytes + 1));
}

Slice EventFetcher::stage_chunk(const std::string& chunk) {
  const std::optional<Slice> slice = shared_ ? cache::SharedChunks::add(*shared_, chunk) : std::nullopt;
  if (!slice) return cached_.add(chunk);
  shared_path_ = slice->path;
  return *slice;
}

void EventFetcher::fetch(const SkimSource& source, std::vector<FetchRequest> fetch_requests, PartVisitor on_part) {
  while (pending_.size() >= std::max(kMaxPendingFetches, 4 * workers_.max_outstanding()))
    transfer_ ? static_cast<void>(transfer_->deliver_next()) : queue_.finish();
  PendingFetch& pending = pending_.emplace_back(PendingFetch{.on_part = std::move(on_part), .open_tasks = 1});
  std::vector<tasks::TreeRequest> last_requests;
  std::vector<std::size_t> last_places;
  for (FetchRequest& fetch_request : fetch_requests) {
    tasks::TreeRequest& request = fetch_request.request;
    const std::size_t place = pending.parts.size();
    std::vector<cache::Frame>& frames =
        pending.parts.emplace_back(tasks::SkimPart{source.source, request.tree, fetch_request.output_tree}).frames;
    const std::uint64_t wanted = count_entries(request.entries);
    if (fetch_request.stays_in_source) {
      resources_.events_fetched += wanted;
      frames.push_back({.entries = std::move(request.entries)});
      continue;
    }
    request.entries = cache_.find(source.key_of(request.tree), request.entries, request.branches,
                                  [&](const std::string& chunk, EntryRanges entries) {
                                    frames.push_back({stage_chunk(chunk), std::move(entries)});
                                  });
    const std::uint64_t missed = count_entries(request.entries);
    resources_.events_from_cache += wanted - missed;
    resources_.events_fetched += missed;
    if (missed == 0) continue;
    // The last share joins the task for the other trees, which has the file open anyway.
    for (request.shares = task_count_for(source, request); request.share + 1 < request.shares; ++request.share)
      submit(source, pending, {request}, {place});
    last_requests.push_back(std::move(request));
    last_places.push_back(place);
  }
  if (!last_requests.empty()) submit(source, pending, std::move(last_requests), std::move(last_places));
  --pending.open_tasks;
  deliver();
}

void EventFetcher::submit(const SkimSource& source, PendingFetch& pending, std::vector<tasks::TreeRequest> requests,
                          std::vector<std::size_t> places) {
  std::vector<cache::BranchSet> branches(requests.size());
  std::ranges::transform(requests, branches.begin(), &tasks::TreeRequest::branches);
  ++pending.open_tasks;
  const auto on_reply = [this, &source, &pending, branches = std::move(branches),
                         places = std::move(places)](tasks::FetchReply&& fetched) {
    bytes_read_ += fetched.bytes_read;
    for (std::size_t i = 0; i < places.size(); ++i) {
      tasks::SkimPart& part = pending.parts[places[i]];
      for (cache::Frame& frame : fetched.frames.at(i)) {
        // Keeping events that the cluster has fetched for itself would bring them all here.
        if (!workers_.shares_folder(scratch_)) cache_.offer(source.key_of(part.tree), frame, branches[i]);
        part.frames.push_back(std::move(frame));
      }
    }
    if (bytes_read_ >= bytes_at_next_flush_) {
      cache_.flush();
      bytes_at_next_flush_ = bytes_read_ + kMaxUnflushedBytes;
    }
    --pending.open_tasks;
    deliver();
  };
  if (transfer_) return transfer_->submit(source, requests, on_reply);
  queue_.submit(tasks::FetchTask{source.source, std::move(requests), scratch_ / fmt::format("{}.cells", batches_++)},
                source.source.address,
                [on_reply](tasks::Reply&& reply) { on_reply(std::get<tasks::FetchReply>(std::move(reply))); });
}

void EventFetcher::deliver() {
  for (; !pending_.empty() && pending_.front().open_tasks == 0; pending_.pop_front()) {
    for (const tasks::SkimPart& part : pending_.front().parts) pending_.front().on_part(part);
  }
}

void EventFetcher::finish() {
  while (transfer_ && transfer_->deliver_next()) {
  }
  queue_.finish();
}

void EventFetcher::complete() {
  if (transfer_) transfer_->complete();
}

}  // namespace skimdex::skim
