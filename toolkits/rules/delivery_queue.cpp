#include "rules/delivery_queue.h"

#include "base/text.h"
#include "base/waiting.h"

namespace skimdex::rules {
namespace {

constexpr std::size_t kMaxCourierThreads = 32;
constexpr std::chrono::milliseconds kFirstPause{100};
constexpr std::chrono::milliseconds kPauseOnHold{500};
constexpr std::chrono::seconds kLongestPause{30};
constexpr std::chrono::seconds kLongestAskedPause{3600};
constexpr std::chrono::seconds kLimitedRetryTime{3};
constexpr std::uint64_t kMaxToldLosses = 20;

}  // namespace

DeliveryQueue::~DeliveryQueue() {
  std::unique_lock lock(mutex_);
  is_closing_ = true;
  has_work_.notify_all();
  lock.unlock();
  for (std::thread& thread : threads_) thread.join();
}

void DeliveryQueue::limit_retries() {
  const std::scoped_lock lock(mutex_);
  retries_forever_ = false;
  for (auto& [key, lane] : lanes_) lane.due = {};
  has_work_.notify_all();
}

void DeliveryQueue::add(Item item) {
  const std::scoped_lock lock(mutex_);
  Backlog& backlog = backlogs_[item.owner];
  ++backlog.items;
  backlog.bytes += item.delivery.body.size();
  Lane& lane = lanes_[{item.owner, item.delivery.destination, false}];
  lane.items.push_back(std::make_shared<const Item>(std::move(item)));
  if (threads_.size() < std::min(2 * lanes_.size(), kMaxCourierThreads)) threads_.emplace_back([this] { work(); });
  has_work_.notify_one();
}

void DeliveryQueue::forget(const std::string& owner) {
  const std::scoped_lock lock(mutex_);
  for (auto& [key, lane] : lanes_) {
    if (std::get<0>(key) == owner) lane.items.clear();
  }
  backlogs_.erase(owner);
}

DeliveryQueue::Backlog DeliveryQueue::backlog(const std::string& owner) const {
  const std::scoped_lock lock(mutex_);
  return backlogs_.contains(owner) ? backlogs_.at(owner) : Backlog();
}

void DeliveryQueue::wait_until(const std::string& owner, const std::function<bool(const Backlog&)>& is_enough) const {
  std::unique_lock lock(mutex_);
  const auto is_done = [&] { return !backlogs_.contains(owner) || is_enough(backlogs_.at(owner)); };
  while (!has_shrunk_.wait_for(lock, kFirstPause, is_done)) run_wait_callbacks();
}

std::optional<Error> DeliveryQueue::attempt(const Item& item, Clock::time_point& not_before) {
  std::optional<Error> failure;
  try {
    sender_.send(item.delivery);
  } catch (const net::ServerBusy& error) {
    not_before = Clock::now() + std::min(error.pause, retries_forever_ ? kLongestAskedPause : kLimitedRetryTime);
    return error;
  } catch (const Error& error) {
    failure = error;
  } catch (const std::exception& error) {
    failure = Error(ErrorCode::kFailed, error.what());
  }
  const bool is_done = !failure || (item.delivery.kind == ActionKind::kRun && failure->code() != ErrorCode::kCancelled);
  if (is_done && callbacks_.on_done) callbacks_.on_done(item);
  return failure;
}

void DeliveryQueue::drop_first(Lane& lane) {
  Backlog& backlog = backlogs_[lane.items.front()->owner];
  backlog.bytes -= lane.items.front()->delivery.body.size();
  if (--backlog.items == 0) backlog.last_error.clear();
  lane.items.pop_front();
}

std::string DeliveryQueue::record_outcome(Lanes::iterator at, const std::optional<Error>& failure) {
  const auto& [owner, destination, was_refused] = at->first;
  Lane& lane = at->second;
  // This puts the lane behind the lanes that have been waiting.
  lane.due = Clock::now();
  if (!failure) {
    drop_first(lane);
    lane.pause = {};
    lane.failing_since.reset();
    return {};
  }
  const std::shared_ptr<const Item> item = lane.items.front();
  const std::string last_error = fmt::format("the rule {}, to {}: {}", item->delivery.rule,
                                             destination.empty() ? "the broker" : destination, failure->what());
  const bool is_first = std::exchange(backlogs_[owner].last_error, last_error).empty();
  const bool is_unreachable = failure->code() == ErrorCode::kUnreachable;
  // A failed program is not retried, because it may have done part of its work.
  const bool is_final = item->delivery.kind == ActionKind::kRun;
  if (!is_unreachable && !was_refused && !is_final) {
    lane.items.pop_front();
    Lane& aside = lanes_[{owner, destination, true}];
    if (aside.items.empty()) aside.due = Clock::now() + kFirstPause;
    aside.items.push_back(item);
  } else {
    if (!lane.failing_since) lane.failing_since = Clock::now();
    if (is_final || (!retries_forever_ && Clock::now() - *lane.failing_since > kLimitedRetryTime)) {
      const std::size_t count = is_unreachable ? lane.items.size() : 1;
      for (std::size_t i = 0; i < count; ++i) drop_first(lane);
      failed_programs_ += is_final ? 1 : 0;
      const bool tells = given_up_.fetch_add(count) < kMaxToldLosses;
      return tells ? fmt::format("gave up {} of {}", counted(count, "action"), last_error) : "";
    }
    if (!is_unreachable) std::rotate(lane.items.begin(), lane.items.begin() + 1, lane.items.end());
    lane.pause = std::clamp<Clock::duration>(2 * lane.pause, kFirstPause,
                                             retries_forever_ ? kLongestPause : kLimitedRetryTime / 3);
    lane.due += lane.pause;
  }
  return is_first && retries_forever_ ? fmt::format("warning: trying again for {}", last_error) : "";
}

void DeliveryQueue::work() {
  const ScopedWaitCallback closable([this] {
    if (is_closing_) fail(ErrorCode::kCancelled, "interrupted");
  });
  std::unique_lock lock(mutex_);
  while (!is_closing_) {
    const auto due_of = [](const auto& entry) {
      return entry.second.is_busy || entry.second.items.empty() ? Clock::time_point::max() : entry.second.due;
    };
    const auto lane = std::ranges::min_element(lanes_, {}, due_of);
    if (const Clock::time_point due = due_of(*lane); due > Clock::now()) {
      has_work_.wait_until(lock, std::min(due, Clock::now() + kLongestPause));
      continue;
    }
    const std::shared_ptr<const Item> item = lane->second.items.front();
    lane->second.is_busy = true;
    // Another thread must now watch for lanes that become due.
    if (std::ranges::count_if(lanes_, [](const auto& entry) { return !entry.second.items.empty(); }) > 1)
      has_work_.notify_one();
    lock.unlock();
    Clock::time_point not_before;
    const bool is_on_hold = callbacks_.is_on_hold && callbacks_.is_on_hold(item->owner);
    const std::optional<Error> failure = is_on_hold ? std::nullopt : attempt(*item, not_before);
    lock.lock();
    lane->second.is_busy = false;
    if (is_on_hold) lane->second.due = Clock::now() + kPauseOnHold;
    if (is_on_hold || is_closing_ || lane->second.items.empty() || lane->second.items.front() != item) continue;
    const std::string notice = record_outcome(lane, failure);
    lane->second.due = std::max(lane->second.due, not_before);
    // The notice is sent under the lock, so that it precedes any output of a waiting thread.
    if (!notice.empty()) callbacks_.on_notice(notice);
    has_shrunk_.notify_all();
  }
}

}  // namespace skimdex::rules
