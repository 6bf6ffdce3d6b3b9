#include "rules/persistent_rules.h"

#include "base/waiting.h"

namespace skimdex::rules {
namespace {

constexpr std::uint64_t kActionsInPage = 1000;
constexpr std::uint64_t kMaxWaitingBytes = 1 << 30;
constexpr std::chrono::milliseconds kPauseWhileFull{100};

}  // namespace

PersistentRules::PersistentRules(const std::string& path, std::vector<Rule> rules, std::string journal,
                                 std::function<void(const std::string&)> on_notice)
    : on_notice_(std::move(on_notice)),
      store_(path),
      journal_(std::move(journal)),
      position_(store_.stored_position("", journal_)),
      delivery_queue_(ActionPolicy(), {[this](const DeliveryQueue::Item& item) { note_done(item); }, on_notice_}) {
  // The rules themselves stay in their own file.
  store_.put({"", "", store_.name()}, engine_.emplace(std::move(rules), RuleEngine::Clock::kWallTime, store_.name()));
  std::uint64_t last = 0;
  for (std::vector<DeliveryQueue::Item> page; !(page = store_.undelivered(last, kActionsInPage)).empty();) {
    last = page.back().number;
    for (DeliveryQueue::Item& item : page) add(std::move(item));
  }
}

void PersistentRules::note_done(const DeliveryQueue::Item& item) {
  try {
    store_.note_delivered(item.number);
    --waiting_;
    waiting_bytes_ -= item.delivery.body.size();
  } catch (const Error& error) {
    on_notice_(error.what());
  }
}

void PersistentRules::add(DeliveryQueue::Item item) {
  ++waiting_;
  waiting_bytes_ += item.delivery.body.size();
  if (!destinations_[item.delivery.destination]) try_enqueue(std::move(item));
}

bool PersistentRules::try_enqueue(DeliveryQueue::Item item) {
  item.owner = item.delivery.destination;
  const bool has_room = !delivery_queue_.backlog(item.owner).is_full();
  has_room ? delivery_queue_.add(std::move(item)) : void(destinations_[item.owner] = item.number - 1);
  return has_room;
}

bool PersistentRules::refill() {
  bool was_behind = false;
  for (auto& [destination, behind] : destinations_) {
    was_behind |= behind.has_value();
    for (bool has_room = delivery_queue_.backlog(destination).items < kActionsInPage; behind && has_room;) {
      std::vector<DeliveryQueue::Item> page = store_.undelivered(*behind, kActionsInPage);
      behind = page.empty() ? std::nullopt : std::optional(page.back().number);
      for (DeliveryQueue::Item& item : page) {
        if (has_room && item.delivery.destination == destination) has_room = try_enqueue(std::move(item));
      }
    }
  }
  return was_behind;
}

void PersistentRules::commit(std::vector<Firing>& firings, std::uint64_t position) {
  std::vector<RuleEngine::StateEntry> changes = engine_->take_changes();
  position_ = std::max(position_, position);
  // The position is stored only with changes, since events that changed nothing can safely be repeated.
  if (!changes.empty() && !journal_.empty()) changes.push_back(RuleStore::position_in(journal_, position_));
  for (DeliveryQueue::Item& item : store_.commit("", changes, firings)) add(std::move(item));
  refill();
  if (waiting_bytes_ < kMaxWaitingBytes) return;
  on_notice_(fmt::format("warning: {} GiB of actions are undelivered, so further events wait", kMaxWaitingBytes >> 30));
  for (; waiting_bytes_ > kMaxWaitingBytes / 10 * 9; pause_for(kPauseWhileFull)) refill();
}

std::uint64_t PersistentRules::finish() {
  delivery_queue_.limit_retries();
  const std::uint64_t given_up = delivery_queue_.given_up();
  do {
    for (const auto& [destination, behind] : destinations_)
      delivery_queue_.wait_until(destination, [](const DeliveryQueue::Backlog& backlog) { return backlog.items == 0; });
  } while (delivery_queue_.given_up() == given_up && refill());
  store_.sync();
  return waiting_ + delivery_queue_.failed_programs();
}

}  // namespace skimdex::rules
