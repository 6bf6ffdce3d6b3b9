#include "server/limits.h"

#include "base/report.h"
#include "client/wire.h"

namespace skimdex {

Gate::Pass::Pass(Gate& gate, std::string user, const RunOptions& run) : gate_(gate), user_(std::move(user)) {
  std::unique_lock lock(gate.mutex_);
  std::size_t& own = gate.passes_of_user_[user_];
  if (!user_.empty() && 2 * own >= gate.places_ + gate.most_waiting_)
    refuse(429, "too_many", "{} has {} requests that read files, which is one user's limit", user_, own);
  if (gate.running_ >= gate.places_ && gate.waiting_.size() >= gate.most_waiting_)
    refuse(503, "busy", "the server is busy with {} requests, and {} more wait", gate.running_, gate.waiting_.size());
  ++own;
  gate.waiting_.push_back(this);
  gate.admit();
  while (!admitted_.wait_for(lock, std::chrono::milliseconds(250), [&] { return is_admitted_; })) {
    if (run.cancel == nullptr || !*run.cancel) continue;
    leave();
    fail(ErrorCode::kCancelled, "interrupted");
  }
}

Gate::Pass::~Pass() {
  const std::scoped_lock lock(gate_.mutex_);
  leave();
}

void Gate::Pass::leave() {
  --gate_.passes_of_user_[user_];
  if (is_admitted_) {
    --gate_.running_;
  } else {
    gate_.waiting_.remove(this);
  }
  gate_.admit();
}

void Gate::admit() {
  for (; running_ < places_ && !waiting_.empty(); waiting_.pop_front()) {
    ++running_;
    waiting_.front()->is_admitted_ = true;
    waiting_.front()->admitted_.notify_one();
  }
}

Gate::Load Gate::load() {
  const std::scoped_lock lock(mutex_);
  return {running_, waiting_.size()};
}

void Quota::Share::resize(std::uint64_t bytes) {
  if (bytes > quota_.limit_bytes_) {
    refuse(413, "too_large", "this needs {} bytes or more of {}, and the server's limit is {}", bytes, quota_.what_,
           quota_.limit_bytes_);
  }
  std::uint64_t used = quota_.used_bytes_;
  do {
    for (; used - bytes_ + bytes > quota_.limit_bytes_; used = quota_.used_bytes_) {
      if (!quota_.make_room_ || !quota_.make_room_())
        refuse(503, "busy", "other requests hold the server's {}", quota_.what_);
    }
  } while (!quota_.used_bytes_.compare_exchange_weak(used, used - bytes_ + bytes));
  bytes_ = bytes;
}

}  // namespace skimdex
