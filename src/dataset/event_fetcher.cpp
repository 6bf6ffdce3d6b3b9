#include "dataset/event_fetcher.h"

namespace skimdex {
namespace {

/// A stretch of a file is shared among workers only if each gets this much of it.
constexpr double kLeastShareBytes = 32e6;
/// Orders that the cache has filled wait in memory for those before them.
constexpr std::size_t kMostWaitingOrders = 256;

double bytes_per_entry(const SkimSource& source, const TreeInfo& tree) {
  return static_cast<double>(source.source.stamp.size_bytes) / static_cast<double>(tree.entries);
}

std::string key_of(const SkimSource& source, const TreeInfo& tree) {
  return cache_key(source.identity, source.source.stamp, tree.path);
}

}  // namespace

EventFetcher::EventFetcher(WorkerPool& workers, Cache& cache, const std::filesystem::path& scratch)
    : workers_(workers), cache_(cache), scratch_(scratch), cached_(scratch / "cached.cells"), queue_(workers) {}

std::uint32_t EventFetcher::shares_of(const SkimSource& source, const TreeRequest& request) const {
  if (request.tree.is_rntuple || request.tree.path != source.tree.value_or(TreeInfo()).path) return 1;
  const auto span = static_cast<double>(request.entries.back().end - request.entries.front().begin);
  const auto most = static_cast<double>(std::min<std::uint64_t>(workers_.capacity(), count_entries(request.entries)));
  return static_cast<std::uint32_t>(
      std::clamp(span * bytes_per_entry(source, request.tree) / kLeastShareBytes, 1.0, most));
}

/// Packing an RNTuple's entries copies them once more, which repays only while the cache could hold them.
bool EventFetcher::is_worth_packing(const SkimSource& source, const TreeRequest& request) {
  if (request.tree.path == source.tree.value_or(TreeInfo()).path) {
    packed_bytes_ += static_cast<double>(count_entries(request.entries)) * bytes_per_entry(source, request.tree);
  }
  return packed_bytes_ < static_cast<double>(cache_.limit_bytes());
}

void EventFetcher::fetch(const SkimSource& source, std::vector<Wish> wishes, PartVisitor on_part) {
  if (orders_.size() >= kMostWaitingOrders) queue_.finish();
  Order& order = orders_.emplace_back(Order{.on_part = std::move(on_part), .open_tasks = 1});
  std::vector<TreeRequest> last_requests;
  std::vector<std::size_t> last_places;
  for (Wish& wish : wishes) {
    TreeRequest& request = wish.request;
    const std::size_t place = order.parts.size();
    std::vector<Frame>& frames =
        order.parts.emplace_back(SkimPart{source.source, request.tree, wish.output_tree}).frames;
    request.entries = cache_.find(key_of(source, request.tree), request.entries, request.branches,
                                  [&](const std::string& chunk, EntryRanges entries) {
                                    frames.push_back({cached_.add(chunk), std::move(entries)});
                                  });
    if (request.entries.empty()) continue;
    if (request.tree.is_rntuple && !(wish.may_pack && is_worth_packing(source, request))) {
      cache_.forgo(count_entries(request.entries));
      frames.push_back({.entries = std::move(request.entries)});
      continue;
    }
    // The last share rides with the other trees, whose task has the file open anyway.
    for (request.shares = shares_of(source, request); request.share + 1 < request.shares; ++request.share)
      submit(source, order, {request}, {place});
    last_requests.push_back(std::move(request));
    last_places.push_back(place);
  }
  if (!last_requests.empty()) submit(source, order, std::move(last_requests), std::move(last_places));
  --order.open_tasks;
  deliver();
}

void EventFetcher::submit(const SkimSource& source, Order& order, std::vector<TreeRequest> requests,
                          std::vector<std::size_t> places) {
  std::vector<BranchSet> branches(requests.size());
  std::ranges::transform(requests, branches.begin(), &TreeRequest::branches);
  ++order.open_tasks;
  const auto on_reply = [this, &source, &order, branches = std::move(branches),
                         places = std::move(places)](Reply&& reply) {
    auto& fetched = std::get<FetchReply>(reply);
    bytes_read_ += fetched.bytes_read;
    for (std::size_t i = 0; i < places.size(); ++i) {
      SkimPart& part = order.parts[places[i]];
      for (Frame& frame : fetched.frames.at(i)) {
        cache_.offer(key_of(source, part.tree), frame, branches[i]);
        part.frames.push_back(std::move(frame));
      }
    }
    --order.open_tasks;
    deliver();
  };
  queue_.submit(FetchTask{source.source, std::move(requests), scratch_ / fmt::format("{}.cells", batches_++)},
                source.source.address, on_reply);
}

void EventFetcher::deliver() {
  for (; !orders_.empty() && orders_.front().open_tasks == 0; orders_.pop_front()) {
    for (const SkimPart& part : orders_.front().parts) orders_.front().on_part(part);
  }
}

void EventFetcher::finish() { queue_.finish(); }

}  // namespace skimdex
