#include "rules/engine.h"

#include "base/checksum.h"
#include "base/text.h"
#include "records/json.h"

namespace skimdex::rules {
namespace {

constexpr std::size_t kMaxStateBytes = 256 << 20;
constexpr std::size_t kLongestKeyBytes = 1000;
constexpr std::size_t kLargestRememberedBytes = 16 << 10;
constexpr std::size_t kRefusalsBetweenSweeps = 10'000;
/// Longer gaps are skipped, since a mistyped year would otherwise cause endless firings.
constexpr records::Nanoseconds kMaxTicksInGap = 10'000;
/// After a restart, the events that a broker has kept need a moment to come in.
constexpr records::Nanoseconds kGraceAfterStart = 10 * records::kSecond;
constexpr std::string_view kTickSuffix = "/tick";

}  // namespace

RuleEngine::RuleEngine(std::vector<Rule> rules, Clock clock, std::string salt)
    : rules_(std::move(rules)), matcher_(rules_), clock_(clock), salt_(std::move(salt)), states_(rules_.size()) {
  for (const Rule& rule : rules_) numbers_by_mark_.emplace(marks_.emplace_back(rule.mark()), numbers_by_mark_.size());
  if (clock_ != Clock::kWallTime) return;
  records::Nanoseconds grace = kGraceAfterStart;
  for (const Rule& rule : rules_) grace = rule.silent > 0 ? std::min(grace, rule.silent) : grace;
  grace_.first = records::wall_time();
  grace_.second = grace_.first + grace;
}

void RuleEngine::match(records::EventBatch& batch, const MatchVisitor& visitor) {
  batch.make_events();
  expr::Positions rows;
  std::vector<std::optional<records::Nanoseconds>> times;
  for (const std::uint32_t row : batch.live) {
    try {
      const FieldValue* time = batch.events[row].find("time");
      times.push_back(records::is_present(time) ? std::optional(records::time_in(*time)) : std::nullopt);
      rows.push_back(row);
    } catch (const Error& error) {
      batch.faults.push_back({row, error.what()});
    }
  }
  const std::vector<RuleMatch> matches = matcher_.match(batch, rows);
  auto end = matches.begin();
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const auto begin = end;
    while (end != matches.end() && end->row == rows[i]) ++end;
    visitor(rows[i], times[i], {begin, end});
  }
}

std::string RuleEngine::take(const Event& event, records::Nanoseconds time, std::span<const RuleMatch> matches,
                             const Visitor& on_firing) {
  std::string fault;
  for (const RuleMatch& match : matches) {
    try {
      apply(match, event, time, on_firing);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kDamaged) throw;
      if (fault.empty()) fault = fmt::format("the rule {}: {}", rules_[match.rule].name, error.what());
    }
  }
  return fault;
}

void RuleEngine::process(records::EventBatch& batch, const Visitor& on_firing) {
  const records::Nanoseconds now = records::wall_time();
  match(batch, [&](std::uint32_t row, std::optional<records::Nanoseconds> own, std::span<const RuleMatch> matches) {
    const bool has_arrival = !batch.records.empty() && batch.records[row].arrival != 0;
    arrival_ = has_arrival ? batch.records[row].arrival : now;
    const records::Nanoseconds time = own.value_or(arrival_);
    has_seen_times_ |= own.has_value();
    if (clock_ == Clock::kWallTime && has_arrival) advance(arrival_, on_firing);
    if (clock_ == Clock::kEventTime && (own || !has_seen_times_)) advance(time, on_firing);
    const auto has_state = [&](const RuleMatch& each) { return rules_[each.rule].has_state(); };
    if (clock_ == Clock::kEventTime && own && std::ranges::any_of(matches, has_state)) {
      late_events_ += time < latest_time_ ? 1 : 0;
      latest_time_ = std::max(latest_time_, time);
    }
    std::string fault = take(batch.events[row], time, matches, on_firing);
    if (!fault.empty()) batch.faults.push_back({row, std::move(fault)});
  });
}

KeyState& RuleEngine::state_of(std::uint32_t number, const std::string& key, records::Nanoseconds time) {
  std::map<std::string, KeyState>& keys = states_[number].keys;
  if (const auto found = keys.find(key); found != keys.end()) return found->second;
  require_room(time);
  KeyState& state = keys[key];
  state_bytes_ += key.size() + state.bytes();
  return state;
}

void RuleEngine::apply(const RuleMatch& match, const Event& event, records::Nanoseconds time,
                       const Visitor& on_firing) {
  const Rule& rule = rules_[match.rule];
  const bool passes = match.kind == RuleMatch::Kind::kPasses;
  std::string key;
  if (!rule.per.empty()) {
    std::list<FieldValue> members;
    const FieldValue* value = records::find_field(event, rule.per, members);
    // Without `on`, a rule sees all types of events, of which many may have no such field.
    if (!records::is_present(value) &&
        (match.kind == RuleMatch::Kind::kFails || (passes && rule.on.empty() && !rule.condition)))
      return;
    if (!records::is_present(value)) fail(ErrorCode::kDamaged, "the event has no {}", rule.per);
    key = records::plain_text(*value);
    if (key.size() > kLongestKeyBytes)
      fail(ErrorCode::kDamaged, "its {} has over {} bytes", rule.per, kLongestKeyBytes);
  }
  if (!rule.has_state()) return fire(rule, key, event, time, 1, on_firing);

  std::string remembered = rule.is_clock_driven() && passes ? records::to_json(event) : "";
  if (remembered.size() > kLargestRememberedBytes)
    fail(ErrorCode::kDamaged, "it remembers no event of over {} bytes", kLargestRememberedBytes);
  KeyState& state = state_of(match.rule, key, time);
  const bool has_deadline = rule.silent > 0 && has_clock_started_;
  if (has_deadline && state.settled_at) deadlines_.erase(deadline_of(match.rule, key));
  state_bytes_ -= state.bytes();
  const bool fires = !rule.is_clock_driven() && state.take(rule, match.kind, time);
  // A sender's own clock may be wrong, and what counts for silence is when its events come.
  const bool goes_by_arrival = rule.silent > 0 && clock_ == Clock::kWallTime;
  if (rule.is_clock_driven()) state.remember(std::move(remembered), goes_by_arrival ? arrival_ : time);
  if (has_deadline && !state.has_fired_while_held) deadlines_.insert(deadline_of(match.rule, key));
  state_bytes_ += state.bytes();
  note_change(match.rule, key);
  if (fires) fire(rule, key, event, time, rule.count, on_firing);
}

void RuleEngine::require_room(records::Nanoseconds now) {
  if (state_bytes_ < kMaxStateBytes) return;
  for (std::uint32_t number = 0; number < rules_.size() && refusals_ % kRefusalsBetweenSweeps == 0; ++number) {
    std::erase_if(states_[number].keys, [&](const auto& entry) {
      if (!entry.second.is_expired(rules_[number], now)) return false;
      state_bytes_ -= entry.first.size() + entry.second.bytes();
      note_change(number, entry.first);
      return true;
    });
  }
  ++refusals_;
  if (state_bytes_ >= kMaxStateBytes)
    fail(ErrorCode::kDamaged, "the rules remember {} MiB, and have no room for a new key", kMaxStateBytes >> 20);
}

std::tuple<records::Nanoseconds, std::uint32_t, std::string> RuleEngine::deadline_of(std::uint32_t number,
                                                                                     const std::string& key) const {
  return {*states_[number].keys.at(key).settled_at + rules_[number].silent, number, key};
}

void RuleEngine::start_clock(records::Nanoseconds now) {
  has_clock_started_ = true;
  for (std::uint32_t number = 0; number < rules_.size(); ++number) {
    const Rule& rule = rules_[number];
    RuleState& state = states_[number];
    if (rule.silent > 0) {
      // A rule without `per` measures silence from now, even if no event ever comes.
      if (rule.per.empty() && state.keys.empty()) state_of(number, "", now).settled_at = now;
      for (const auto& [key, own] : state.keys) {
        if (!own.has_fired_while_held) deadlines_.insert(deadline_of(number, key));
      }
    } else if (rule.every > 0) {
      if (!state.next_tick) state.next_tick = round_down(now, rule.every) + rule.every;
      ticks_.emplace(*state.next_tick, number);
      if (keeps_changes_) changed_ticks_.insert(number);
    }
  }
}

void RuleEngine::fire_for_silence(const Visitor& on_firing) {
  const auto [due, number, key] = deadlines_.extract(deadlines_.begin()).value();
  KeyState& state = states_[number].keys.at(key);
  state.has_fired_while_held = true;
  note_change(number, key);
  fire(rules_[number], key, state.last_event.empty() ? Event() : records::event_from_json(state.last_event), due, 0,
       on_firing);
}

void RuleEngine::end_period(records::Nanoseconds now, const Visitor& on_firing) {
  const auto [due, number] = ticks_.extract(ticks_.begin()).value();
  const records::Nanoseconds period = rules_[number].every;
  const bool skips = (now - due) / period > (clock_ == Clock::kWallTime ? 0 : kMaxTicksInGap);
  if (skips && clock_ == Clock::kEventTime && !first_time_jump_) first_time_jump_ = now;
  states_[number].next_tick = skips ? round_down(now, period) : due + period;
  ticks_.emplace(*states_[number].next_tick, number);
  if (keeps_changes_) changed_ticks_.insert(number);
  if (!skips) tick(number, due, on_firing);
}

void RuleEngine::advance(records::Nanoseconds now, const Visitor& on_firing) {
  if (!has_clock_started_) start_clock(now);
  while (true) {
    const records::Nanoseconds next_tick = ticks_.empty() ? INT64_MAX : ticks_.begin()->first;
    const records::Nanoseconds deadline = deadlines_.empty() || (now >= grace_.first && now < grace_.second)
                                              ? INT64_MAX
                                              : std::get<0>(*deadlines_.begin());
    // An event that comes just at its deadline is in time.
    if (next_tick > now && deadline >= now) return;
    deadline < next_tick ? fire_for_silence(on_firing) : end_period(now, on_firing);
  }
}

void RuleEngine::tick(std::uint32_t number, records::Nanoseconds time, const Visitor& on_firing) {
  const Rule& rule = rules_[number];
  std::map<std::string, KeyState>& keys = states_[number].keys;
  if (keys.empty() && rule.per.empty() && !rule.condition) fire(rule, "", {}, time, 0, on_firing);
  for (auto& [key, state] : keys) {
    const std::uint64_t passed = std::exchange(state.passed, 0);
    // An event from the future would otherwise stay the latest.
    const bool is_ahead = state.settled_at > time + rule.every;
    if (is_ahead) state.settled_at.reset();
    if (passed > 0 || is_ahead) note_change(number, key);
    if (!state.last_event.empty()) fire(rule, key, records::event_from_json(state.last_event), time, passed, on_firing);
  }
}

void RuleEngine::fire(const Rule& rule, const std::string& key, const Event& event, records::Nanoseconds time,
                      std::uint64_t count, const Visitor& on_firing) {
  ++firings_;
  id_text_ = salt_;
  serial::put_each(id_text_, firings_, rule.name, key, time);
  Firing firing{digest(id_text_), firings_, rule.name, time};
  if (!rule.per.empty()) firing.key = key;
  add_actions(firing, rule, event, count);
  on_firing(std::move(firing));
}

std::vector<std::string> RuleEngine::warnings() const {
  std::vector<std::string> all = matcher_.warnings();
  if (first_time_jump_) {
    all.push_back(fmt::format("time leapt to {}, over more than {} periods of a rule, which fired only for the last",
                              records::time_text(*first_time_jump_), kMaxTicksInGap));
  }
  if (late_events_ > 0) {
    all.push_back(
        fmt::format("{} came after later ones. A pipe's events are taken as they come, and only files are sorted",
                    counted(late_events_, "event")));
  }
  return all;
}

void RuleEngine::note_change(std::uint32_t rule, const std::string& key) {
  if (keeps_changes_) changed_keys_.emplace(rule, key);
}

std::vector<RuleEngine::StateEntry> RuleEngine::take_changes() {
  std::vector<StateEntry> changes;
  if (std::exchange(stored_firings_, firings_) != firings_) changes.push_back({"", "", encode(firings_)});
  for (const std::uint32_t number : std::exchange(changed_ticks_, {}))
    changes.push_back({marks_[number] + std::string(kTickSuffix), "", encode(states_[number].next_tick)});
  for (const auto& [number, key] : std::exchange(changed_keys_, {})) {
    const auto found = states_[number].keys.find(key);
    changes.push_back({marks_[number], key, found == states_[number].keys.end() ? "" : encode(found->second)});
  }
  return changes;
}

bool RuleEngine::restore(const StateEntry& entry) {
  if (entry.rule.empty()) {
    stored_firings_ = firings_ = decode<std::uint64_t>(entry.state);
    return true;
  }
  const auto number = numbers_by_mark_.find(entry.rule.substr(0, entry.rule.find('/')));
  if (number == numbers_by_mark_.end()) return false;
  RuleState& state = states_[number->second];
  if (entry.rule.ends_with(kTickSuffix)) {
    state.next_tick = decode<std::optional<records::Nanoseconds>>(entry.state);
  } else {
    state_bytes_ += entry.key.size() + (state.keys[entry.key] = decode<KeyState>(entry.state)).bytes();
  }
  return true;
}

}  // namespace skimdex::rules
