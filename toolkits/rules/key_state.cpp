#include "rules/key_state.h"

namespace skimdex::rules {

std::size_t KeyState::bytes() const { return sizeof *this + 80 + bytes_of(times).size() + last_event.size(); }

bool KeyState::is_expired(const Rule& rule, records::Nanoseconds now) const {
  if (rule.silent > 0) return has_fired_while_held;
  const bool is_counting = !times.empty() && (rule.within == 0 || now - times.back() <= rule.within);
  return !is_counting && !held_since && started_at <= ended_at && last_event.empty() && !is_in_cooldown(rule, now);
}

bool KeyState::reaches_count(const Rule& rule, records::Nanoseconds time) {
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

bool KeyState::is_in_cooldown(const Rule& rule, records::Nanoseconds time) const {
  const auto is_near = [&](std::optional<records::Nanoseconds> fired) {
    return fired && std::abs(time - *fired) < rule.cooldown;
  };
  return is_near(fired_at) || is_near(fired_before);
}

void KeyState::remember(std::string event, records::Nanoseconds time) {
  passed += event.empty() ? 0 : 1;
  if (time < settled_at) return;
  settled_at = time;
  last_event = std::move(event);
  has_fired_while_held = false;
}

bool KeyState::take(const Rule& rule, RuleMatch::Kind kind, records::Nanoseconds time) {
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
    // A late event began the interval, and a failure lies inside it, so the interval starts again.
    if (held_since < settled_at && time >= settled_at) {
      held_since = time;
      has_fired_while_held = false;
    }
    if (time - *held_since < rule.holds_for || (has_fired_while_held && rule.cooldown == 0)) return false;
  }
  if (!reaches_count(rule, time) || is_in_cooldown(rule, time)) return false;
  fired_before = std::exchange(fired_at, time);
  has_fired_while_held = true;
  times.clear();
  return true;
}

}  // namespace skimdex::rules
