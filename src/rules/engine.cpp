#include "rules/engine.h"

#include "base/checksum.h"
#include "events/json.h"

namespace skimdex {
namespace {

constexpr std::size_t kMostStateBytes = 256 << 20;
constexpr std::size_t kLongestKeyBytes = 1000;
constexpr std::size_t kLargestRememberedBytes = 16 << 10;
constexpr std::size_t kRefusalsBetweenSweeps = 10'000;
/// A mistyped year would otherwise fire without end.
constexpr Nanoseconds kMostTicksInGap = 10'000;
constexpr std::string_view kTickSuffix = "/tick";

Nanoseconds last_multiple(Nanoseconds time, Nanoseconds period) { return time - (time % period + period) % period; }

}  // namespace

std::size_t RuleEngine::KeyState::bytes() const {
  return sizeof *this + 80 + bytes_of(times).size() + last_event.size();
}

bool RuleEngine::KeyState::is_spent(const Rule& rule, Nanoseconds now) const {
  const bool is_counting = !times.empty() && (rule.within == 0 || now - times.back() <= rule.within);
  return !is_counting && !held_since && started_at <= ended_at && last_event.empty() && !is_cooling(rule, now);
}

bool RuleEngine::KeyState::has_enough(const Rule& rule, Nanoseconds time) {
  if (rule.count == 1) return true;
  if (rule.within > 0) times.erase(times.begin(), std::ranges::lower_bound(times, time - rule.within));
  times.insert(std::ranges::upper_bound(times, time), time);
  if (times.size() > 2 * rule.count)
    times.erase(time - times.front() > times.back() - time ? times.begin() : times.end() - 1);
  for (std::size_t first = 0; first + rule.count <= times.size() && (first == 0 || times[first] <= time); ++first) {
    if (rule.within == 0 || times[first + rule.count - 1] - times[first] <= rule.within) return true;
  }
  return false;
}

bool RuleEngine::KeyState::is_cooling(const Rule& rule, Nanoseconds time) const {
  const auto is_near = [&](std::optional<Nanoseconds> fired) {
    return fired && std::abs(time - *fired) < rule.cooldown;
  };
  return is_near(fired_at) || is_near(fired_before);
}

void RuleEngine::KeyState::remember(std::string event, Nanoseconds time) {
  passed += event.empty() ? 0 : 1;
  if (time < settled_at) return;
  settled_at = time;
  last_event = std::move(event);
}

bool RuleEngine::KeyState::take(const Rule& rule, RuleMatch::Kind kind, Nanoseconds time) {
  using enum RuleMatch::Kind;
  // An event that comes late changes nothing about the time before it.
  if (kind == kStarts && (started_at <= ended_at || time < started_at) && time >= ended_at) {
    started_at = time;
    if (ended_at == time) ended_at.reset();
  }
  if (kind == kEnds) ended_at = std::max(ended_at, std::optional(time));
  if ((kind == kEnds || kind == kFails) && time >= held_since) {
    held_since.reset();
    has_fired_while_held = false;
  }
  if (kind == kFails) settled_at = time;
  if (kind == kEnds) times.clear();
  if (kind != kPasses) return false;
  if (!rule.after.empty() && (!started_at || time < started_at || (ended_at >= started_at && time >= ended_at)))
    return false;
  if (rule.holds_for > 0) {
    if (!held_since) held_since = time;
    // The stretch was begun by a late event, and has a failure inside.
    if (held_since < settled_at && time >= settled_at) {
      held_since = time;
      has_fired_while_held = false;
    }
    if (time - *held_since < rule.holds_for || (has_fired_while_held && rule.cooldown == 0)) return false;
  }
  if (!has_enough(rule, time) || is_cooling(rule, time)) return false;
  fired_before = std::exchange(fired_at, time);
  has_fired_while_held = true;
  times.clear();
  return true;
}

RuleEngine::RuleEngine(std::vector<Rule> rules, Clock clock, std::string salt)
    : rules_(std::move(rules)), matcher_(rules_), clock_(clock), salt_(std::move(salt)), states_(rules_.size()) {
  for (const Rule& rule : rules_) numbers_by_mark_.emplace(marks_.emplace_back(rule.mark()), numbers_by_mark_.size());
}

void RuleEngine::process(EventBatch& batch, const Visitor& on_firing) {
  batch.make_events();
  const Nanoseconds arrival = wall_time();
  Positions rows;
  std::vector<std::optional<Nanoseconds>> times;
  for (const std::uint32_t row : batch.live) {
    try {
      const FieldValue* time = batch.events[row].find("time");
      times.push_back(is_present(time) ? std::optional(time_in(*time)) : std::nullopt);
      rows.push_back(row);
    } catch (const Error& error) {
      batch.faults.push_back({row, error.what()});
    }
  }
  const std::vector<RuleMatch> matches = matcher_.match(batch, rows);
  auto match = matches.begin();
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const Nanoseconds time = times[i].value_or(arrival);
    has_seen_times_ |= times[i].has_value();
    if (clock_ == Clock::kOfEvents && (times[i] || !has_seen_times_)) advance(time, on_firing);
    for (; match != matches.end() && match->row == rows[i]; ++match) {
      try {
        apply(*match, batch.events[rows[i]], time, on_firing);
      } catch (const Error& error) {
        if (error.code() != ErrorCode::kDamaged) throw;
        batch.faults.push_back({rows[i], fmt::format("the rule {}: {}", rules_[match->rule].name, error.what())});
      }
    }
  }
}

void RuleEngine::apply(const RuleMatch& match, const Event& event, Nanoseconds time, const Visitor& on_firing) {
  const Rule& rule = rules_[match.rule];
  const bool passes = match.kind == RuleMatch::Kind::kPasses;
  std::string key;
  if (!rule.per.empty()) {
    std::list<FieldValue> members;
    const FieldValue* value = find_field(event, rule.per, members);
    // Without `on`, a rule sees all types of events, of which many may have no such field.
    if (!is_present(value) && (match.kind == RuleMatch::Kind::kFails || (passes && rule.on.empty() && !rule.condition)))
      return;
    if (!is_present(value)) fail(ErrorCode::kDamaged, "the event has no {}", rule.per);
    key = plain_text(*value);
    if (key.size() > kLongestKeyBytes)
      fail(ErrorCode::kDamaged, "its {} has over {} bytes", rule.per, kLongestKeyBytes);
  }
  if (!rule.has_state()) return fire(rule, key, event, time, 1, on_firing);

  std::string remembered = rule.every > 0 && passes ? to_json(event) : "";
  if (remembered.size() > kLargestRememberedBytes)
    fail(ErrorCode::kDamaged, "it remembers no event of over {} bytes", kLargestRememberedBytes);
  std::map<std::string, KeyState>& keys = states_[match.rule].keys;
  auto found = keys.find(key);
  if (found == keys.end()) {
    require_room(time);
    found = keys.try_emplace(key).first;
    state_bytes_ += key.size() + found->second.bytes();
  }
  KeyState& state = found->second;
  state_bytes_ -= state.bytes();
  const bool fires = rule.every == 0 && state.take(rule, match.kind, time);
  if (rule.every > 0) state.remember(std::move(remembered), time);
  state_bytes_ += state.bytes();
  note_change(match.rule, key);
  if (fires) fire(rule, key, event, time, rule.count, on_firing);
}

void RuleEngine::require_room(Nanoseconds now) {
  if (state_bytes_ < kMostStateBytes) return;
  for (std::uint32_t number = 0; number < rules_.size() && refusals_ % kRefusalsBetweenSweeps == 0; ++number) {
    std::erase_if(states_[number].keys, [&](const auto& entry) {
      if (!entry.second.is_spent(rules_[number], now)) return false;
      state_bytes_ -= entry.first.size() + entry.second.bytes();
      note_change(number, entry.first);
      return true;
    });
  }
  ++refusals_;
  if (state_bytes_ >= kMostStateBytes)
    fail(ErrorCode::kDamaged, "the rules remember {} MiB, and have no room for a new key", kMostStateBytes >> 20);
}

void RuleEngine::advance(Nanoseconds now, const Visitor& on_firing) {
  for (std::uint32_t number = 0; !has_clock_started_ && number < rules_.size(); ++number) {
    const Nanoseconds period = rules_[number].every;
    if (period == 0) continue;
    std::optional<Nanoseconds>& next = states_[number].next_tick;
    if (!next) next = last_multiple(now, period) + period;
    ticks_.emplace(*next, number);
    if (keeps_changes_) changed_ticks_.insert(number);
  }
  has_clock_started_ = true;
  while (!ticks_.empty() && ticks_.begin()->first <= now) {
    const auto [due, number] = ticks_.extract(ticks_.begin()).value();
    const Nanoseconds period = rules_[number].every;
    const bool skips = (now - due) / period > (clock_ == Clock::kOfWall ? 0 : kMostTicksInGap);
    if (skips && clock_ == Clock::kOfEvents && !first_leap_to_) first_leap_to_ = now;
    states_[number].next_tick = skips ? last_multiple(now, period) : due + period;
    ticks_.emplace(*states_[number].next_tick, number);
    if (keeps_changes_) changed_ticks_.insert(number);
    if (!skips) tick(number, due, on_firing);
  }
}

void RuleEngine::tick(std::uint32_t number, Nanoseconds time, const Visitor& on_firing) {
  const Rule& rule = rules_[number];
  std::map<std::string, KeyState>& keys = states_[number].keys;
  if (keys.empty() && rule.per.empty() && !rule.condition) fire(rule, "", {}, time, 0, on_firing);
  for (auto& [key, state] : keys) {
    const std::uint64_t passed = std::exchange(state.passed, 0);
    // An event from the future would otherwise stay the latest.
    const bool is_ahead = state.settled_at > time + rule.every;
    if (is_ahead) state.settled_at.reset();
    if (passed > 0 || is_ahead) note_change(number, key);
    if (!state.last_event.empty()) fire(rule, key, event_from_json(state.last_event), time, passed, on_firing);
  }
}

void RuleEngine::fire(const Rule& rule, const std::string& key, const Event& event, Nanoseconds time,
                      std::uint64_t count, const Visitor& on_firing) {
  ++firings_;
  Firing firing{digest(salt_ + encode(firings_) + encode(rule.name) + encode(key) + encode(time)), firings_, rule.name,
                time};
  if (!rule.per.empty()) firing.key = key;
  add_actions(firing, rule, event, count);
  on_firing(std::move(firing));
}

std::vector<std::string> RuleEngine::warnings() const {
  std::vector<std::string> all = matcher_.warnings();
  if (first_leap_to_) {
    all.push_back(fmt::format("time leapt to {}, over more than {} periods of a rule, which fired only for the last",
                              time_text(*first_leap_to_), kMostTicksInGap));
  }
  return all;
}

void RuleEngine::note_change(std::uint32_t rule, const std::string& key) {
  if (keeps_changes_) changed_keys_.emplace(rule, key);
}

std::vector<RuleEngine::Memory> RuleEngine::take_changes() {
  std::vector<Memory> changes;
  if (std::exchange(stored_firings_, firings_) != firings_) changes.push_back({"", "", encode(firings_)});
  for (const std::uint32_t number : std::exchange(changed_ticks_, {}))
    changes.push_back({marks_[number] + std::string(kTickSuffix), "", encode(states_[number].next_tick)});
  for (const auto& [number, key] : std::exchange(changed_keys_, {})) {
    const auto found = states_[number].keys.find(key);
    changes.push_back({marks_[number], key, found == states_[number].keys.end() ? "" : encode(found->second)});
  }
  return changes;
}

bool RuleEngine::restore(const Memory& memory) {
  if (memory.rule.empty()) {
    stored_firings_ = firings_ = decode<std::uint64_t>(memory.state);
    return true;
  }
  const auto number = numbers_by_mark_.find(memory.rule.substr(0, memory.rule.find('/')));
  if (number == numbers_by_mark_.end()) return false;
  RuleState& state = states_[number->second];
  if (memory.rule.ends_with(kTickSuffix)) {
    state.next_tick = decode<std::optional<Nanoseconds>>(memory.state);
  } else {
    state_bytes_ += memory.key.size() + (state.keys[memory.key] = decode<KeyState>(memory.state)).bytes();
  }
  return true;
}

}  // namespace skimdex
