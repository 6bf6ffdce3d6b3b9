#include "server/limits.h"

#include <algorithm>

#include "base/fail.h"
#include "client/wire.h"

namespace skimdex::server {

bool Gate::Job::try_to_commit() {
  State before = State::kRepeatable;
  if (has_safe_slot_) state_.compare_exchange_strong(before, State::kCommitted);
  return state_ == State::kCommitted;
}

void Gate::Job::reset() {
  is_cancelled = false;
  state_ = State::kRepeatable;
}

Gate::Pass::Pass(Gate& gate, std::string user, Job& job) : gate_(gate), user_(std::move(user)), job_(job) {
  std::unique_lock lock(gate.mutex_);
  std::size_t& own = gate.passes_of_user_[user_];
  // A preempted job has been accepted once, and is not refused now.
  const bool is_new = job.time_lost_ == Clock::duration::zero();
  if (is_new && !user_.empty() && 2 * own >= gate.slots_ + gate.max_waiting_)
    client::refuse(429, "too_many", "{} has {} requests that read files, which is one user's limit", user_, own);
  if (is_new && gate.running_.size() >= gate.slots_ && gate.waiting_.size() >= gate.max_waiting_) {
    client::refuse(503, "busy", "the server is busy with {} requests, and {} more wait", gate.running_.size(),
                   gate.waiting_.size());
  }
  ++own;
  gate.waiting_.push_back(this);
  gate.admit();
  const auto poll_interval = std::min<Clock::duration>(gate.trial_, std::chrono::milliseconds(250));
  while (!admitted_at_) {
    if (job.is_cancelled) {
      leave();
      fail(ErrorCode::kCancelled, "interrupted");
    }
    gate.preempt_for(job);
    admitted_.wait_for(lock, poll_interval);
  }
}

Gate::Pass::~Pass() {
  const std::scoped_lock lock(gate_.mutex_);
  leave();
}

void Gate::Pass::leave() {
  --gate_.passes_of_user_[user_];
  job_.has_safe_slot_ = false;
  // After a preemption, the queue may be full of long jobs that have not yet been found to be long.
  if (gate_.on_trial() == this) gate_.favour_short_work(job_.was_preempted());
  (admitted_at_ ? gate_.running_ : gate_.waiting_).remove(this);
  gate_.admit();
}

Gate::Pass* Gate::on_trial() const { return slots_ > 1 && running_.size() == slots_ ? running_.back() : nullptr; }

void Gate::preempt_for(const Job& waiting) {
  const Pass* last = on_trial();
  if (last == nullptr) return;
  // The threshold doubles with each preemption, so long jobs take turns ever more slowly, and all finish in the end.
  const Clock::duration time_run = Clock::now() - *last->admitted_at_;
  if (time_run < trial_ + 2 * waiting.time_lost_) return;
  Job::State before = Job::State::kRepeatable;
  if (!last->job_.state_.compare_exchange_strong(before, Job::State::kPreempted)) return;
  last->job_.time_lost_ = std::max(last->job_.time_lost_, time_run);
  last->job_.is_cancelled = true;
  ++preemptions_;
}

void Gate::favour_short_work(bool prefers_latest) {
  auto best = waiting_.begin();
  for (auto other = best; other != waiting_.end(); ++other) {
    const auto order = (*other)->job_.time_lost_ <=> (*best)->job_.time_lost_;
    if (std::is_lt(order) || (std::is_eq(order) && prefers_latest)) best = other;
  }
  if (best != waiting_.end()) waiting_.splice(waiting_.begin(), waiting_, best);
}

void Gate::admit() {
  while (running_.size() < slots_ && !waiting_.empty()) {
    running_.splice(running_.end(), waiting_, waiting_.begin());
    running_.back()->admitted_at_ = Clock::now();
    running_.back()->admitted_.notify_one();
  }
  for (Pass* pass : running_) pass->job_.has_safe_slot_ = pass != on_trial();
}

Gate::Load Gate::load() {
  const std::scoped_lock lock(mutex_);
  return {running_.size(), waiting_.size(), preemptions_};
}

void Quota::Share::resize(std::uint64_t bytes) {
  if (bytes > quota_.limit_bytes_) {
    client::refuse(413, "too_large", "this needs {} bytes or more of {}, and the server's limit is {}", bytes,
                   quota_.what_, quota_.limit_bytes_);
  }
  std::uint64_t used = quota_.used_bytes_;
  do {
    for (; used - bytes_ + bytes > quota_.limit_bytes_; used = quota_.used_bytes_) {
      if (!quota_.make_room_ || !quota_.make_room_())
        client::refuse(503, "busy", "other requests hold the server's {}", quota_.what_);
    }
  } while (!quota_.used_bytes_.compare_exchange_weak(used, used - bytes_ + bytes));
  bytes_ = bytes;
}

}  // namespace skimdex::server
