#include "rules/rule_bases.h"

#include "base/checksum.h"
#include "records/json.h"

namespace skimdex::rules {
namespace {

constexpr std::size_t kRecordsInBatch = 256;
constexpr std::size_t kMaxListedFaults = 100;
constexpr std::size_t kMaxFiringBytes = 64 << 20;

std::unique_ptr<RuleEngine> engine_for(const RuleStore::Base& base, const ActionPolicy* policy) {
  return std::make_unique<RuleEngine>(read_rules(base.yaml, {"the rules", "", true, policy}),
                                      RuleEngine::Clock::kWallTime, base.salt);
}

Event event_of_json_record(const records::RawRecord& record) {
  if (record.origin->encoding != records::Encoding::kJsonLines)
    fail(ErrorCode::kDamaged, "a server takes events as JSON");
  return records::event_from_json(record.bytes);
}

}  // namespace

RuleBases::RuleBases(const std::string& path, ActionPolicy policy, StatusOf status_of,
                     std::function<void(const std::string&)> on_notice)
    : policy_(std::move(policy)),
      status_of_(std::move(status_of)),
      on_notice_(std::move(on_notice)),
      store_(path),
      delivery_queue_(
          policy_,
          {[this](const DeliveryQueue::Item& item) {
             try {
               store_.note_delivered(item.number);
             } catch (const Error& error) {
               on_notice_(error.what());
             }
           },
           on_notice_, [this](const std::string& user) { return status_of_(user) != UserStatus::kAdmitted; }}) {
  for (RuleStore::Base& base : store_.bases()) slot_of(base.user).base = std::move(base);
  for (DeliveryQueue::Item& item : store_.undelivered()) delivery_queue_.add(std::move(item));
}

RuleBases::Slot& RuleBases::slot_of(const std::string& user) {
  const std::scoped_lock lock(mutex_);
  return slots_[user];
}

std::vector<RuleBases::Slot*> RuleBases::all_slots() {
  const std::scoped_lock lock(mutex_);
  std::vector<Slot*> all;
  all.reserve(slots_.size());
  for (auto& [user, slot] : slots_) all.push_back(&slot);
  return all;
}

bool RuleBases::is_active(Slot& slot) {
  if (slot.base.yaml.empty()) return false;
  const bool is_suspended = status_of_(slot.base.user) == UserStatus::kRemoved;
  if (std::exchange(slot.was_suspended, is_suspended) != is_suspended) {
    on_notice_(fmt::format("the rules of '{}' {}", slot.base.user.empty() ? "-" : slot.base.user,
                           is_suspended ? "are suspended, since that user has no token" : "run again"));
  }
  return !is_suspended;
}

std::size_t RuleBases::put(const std::string& user, const std::string& yaml) {
  Slot& slot = slot_of(user);
  const std::scoped_lock lock(slot.mutex);
  RuleStore::Base base{user, yaml, slot.base.yaml.empty() ? unique_name() : slot.base.salt};
  std::unique_ptr<RuleEngine> engine = engine_for(base, &policy_);
  store_.put(base, *engine);
  slot.base = std::move(base);
  slot.engine = std::move(engine);
  store_.sync();
  return slot.engine->rules().size();
}

std::optional<std::string> RuleBases::yaml_of(const std::string& user) {
  Slot& slot = slot_of(user);
  const std::scoped_lock lock(slot.mutex);
  return slot.base.yaml.empty() ? std::nullopt : std::optional(slot.base.yaml);
}

bool RuleBases::remove(const std::string& user) {
  Slot& slot = slot_of(user);
  const std::scoped_lock lock(slot.mutex);
  store_.remove(user);
  delivery_queue_.forget(user);
  slot.engine.reset();
  const bool had_rules = !std::exchange(slot.base, {}).yaml.empty();
  store_.sync();
  return had_rules;
}

std::vector<Firing> RuleBases::change(Slot& slot,
                                      const std::function<void(RuleEngine&, const RuleEngine::Visitor&)>& work) {
  const std::string& user = slot.base.user;
  // The engine is moved out, so that after a failure it is rebuilt from the store.
  std::unique_ptr<RuleEngine> engine = std::move(slot.engine);
  // The policy is not checked here: if the operator has since removed a host, only the actions to that host fail.
  if (!engine) store_.restore(user, *(engine = engine_for(slot.base, nullptr)));
  std::vector<Firing> firings;
  std::size_t bytes = 0;
  work(*engine, [&](Firing&& firing) {
    bytes += sizeof firing + firing.rule.size() + firing.message.size() + firing.key.value_or("").size();
    for (Delivery& delivery : firing.deliveries) {
      bytes += sizeof delivery + delivery.body.size() + delivery.words[0].size();
      if (delivery.kind == ActionKind::kMqtt)
        delivery.words[0].insert(0, fmt::format("{}{}/", kFiringTopics, user.empty() ? "-" : net::url_encoded(user)));
    }
    if (bytes > kMaxFiringBytes)
      throw LimitExceeded(ErrorCode::kBadRequest,
                          fmt::format("the firings would have over {} MiB", kMaxFiringBytes >> 20));
    firings.push_back(std::move(firing));
  });
  for (DeliveryQueue::Item& item : store_.commit(user, engine->take_changes(), firings))
    delivery_queue_.add(std::move(item));
  slot.engine = std::move(engine);
  return firings;
}

RuleBases::Outcome RuleBases::apply(Slot& slot, const std::vector<records::RawRecord>& records) {
  Outcome outcome;
  outcome.firings = change(slot, [&](RuleEngine& engine, const RuleEngine::Visitor& on_firing) {
    for (std::size_t first = 0; first < records.size(); first += kRecordsInBatch) {
      records::EventBatch batch;
      batch.records.assign(records.begin() + first,
                           records.begin() + std::min(first + kRecordsInBatch, records.size()));
      records::read_records(batch, event_of_json_record);
      outcome.events += batch.live.size();
      engine.process(batch, on_firing);
      records::sort_and_dedupe_faults(batch.faults);
      outcome.malformed += batch.faults.size();
      for (records::EventFault& fault : batch.faults) {
        if (outcome.faults.size() < kMaxListedFaults)
          outcome.faults.emplace_back(batch.records[fault.row].number, std::move(fault.cause));
      }
    }
  });
  return outcome;
}

std::optional<RuleBases::Outcome> RuleBases::post(const std::string& user,
                                                  const std::vector<records::RawRecord>& records) {
  Slot& slot = slot_of(user);
  std::unique_lock lock(slot.mutex);
  if (slot.base.yaml.empty()) return std::nullopt;
  Outcome outcome = apply(slot, records);
  lock.unlock();
  store_.sync();
  return outcome;
}

std::map<std::uint64_t, std::string> RuleBases::broadcast(const std::vector<records::RawRecord>& records) {
  std::map<std::uint64_t, std::string> faults;
  for (Slot* slot : all_slots()) {
    const std::scoped_lock lock(slot->mutex);
    if (!is_active(*slot)) continue;
    try {
      if (backlog(slot->base.user).is_full())
        throw LimitExceeded(ErrorCode::kFailed, "too many of their actions are waiting");
      const Outcome outcome = apply(*slot, records);
      for (const auto& [line, cause] : outcome.faults) faults.emplace(line, cause);
    } catch (const LimitExceeded& exceeded) {
      if (slot->missed.fetch_add(records.size()) == 0)
        on_notice_(fmt::format("warning: the rules of '{}' miss events: {}", slot->base.user, exceeded.what()));
    }
  }
  return faults;
}

void RuleBases::tick() {
  for (Slot* slot : all_slots()) {
    const std::unique_lock lock(slot->mutex, std::try_to_lock);
    if (!lock || !is_active(*slot) || backlog(slot->base.user).is_full()) continue;
    const records::Nanoseconds now = records::wall_time();
    try {
      change(*slot, [&](RuleEngine& engine, const RuleEngine::Visitor& on_firing) { engine.advance(now, on_firing); });
    } catch (const LimitExceeded& exceeded) {
      on_notice_(fmt::format("warning: the rules of '{}' miss a period: {}", slot->base.user, exceeded.what()));
      change(*slot, [&](RuleEngine& engine, const RuleEngine::Visitor&) { engine.advance(now, [](Firing&&) {}); });
    }
  }
}

}  // namespace skimdex::rules
