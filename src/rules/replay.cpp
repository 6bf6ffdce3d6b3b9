#include "rules/replay.h"

#include "events/field_encoding.h"

namespace skimdex {
namespace {

/// Events with no time come last, in the order in which they were added.
constexpr Nanoseconds kNoTime = INT64_MAX;
constexpr Nanoseconds kPeriodsInClockStep = 1000;
constexpr Nanoseconds kLongestClockStep = 365 * 86'400 * kSecond;
constexpr std::uint64_t kSignBit = std::uint64_t{1} << 63;

/// Its bytes sort as the number does.
void append_sortable(std::int64_t number, std::string& out) {
  out += bytes_of(std::array{__builtin_bswap64(static_cast<std::uint64_t>(number) ^ kSignBit)});
}

std::int64_t take_sortable(Cursor& in) {
  return static_cast<std::int64_t>(__builtin_bswap64(in.fixed<std::uint64_t>()) ^ kSignBit);
}

bool starts_or_ends_rule(const RuleMatch& match) {
  return match.kind == RuleMatch::Kind::kStarts || match.kind == RuleMatch::Kind::kEnds;
}

}  // namespace

Replay::Replay(RuleEngine& engine) : engine_(engine) {
  std::set<std::string> names;
  bool sends_events = false;
  for (const Rule& rule : engine.rules()) {
    if (rule.every > 0) {
      const Nanoseconds step = std::min(rule.every, kLongestClockStep / kPeriodsInClockStep) * kPeriodsInClockStep;
      clock_step_ = clock_step_ == 0 ? step : std::min(clock_step_, step);
    }
    std::vector<std::string> own = rule.shown_fields();
    own.push_back(rule.per);
    for (const std::string& name : own) {
      // Any part before a dot may be the field, and the rest its member.
      for (std::size_t dot = 0; dot != std::string::npos;) names.insert(name.substr(0, dot = name.find('.', dot + 1)));
    }
    sends_events |= std::ranges::count(rule.actions, ActionKind::kLog, &RuleAction::kind) < std::ssize(rule.actions);
  }
  if (!sends_events) needed_fields_.emplace(names.begin(), names.end());
}

bool Replay::is_needed(const Field& field) const {
  return !needed_fields_ ||
         std::ranges::any_of(*needed_fields_, [&](const std::string& name) { return is_same_name(name, field.name); });
}

void Replay::keep(const Event& event, std::optional<Nanoseconds> time, std::span<const RuleMatch> matches,
                  const std::string& place) {
  record_.clear();
  append_sortable(time.value_or(kNoTime), record_);
  // A card that is lost and used within one second counts as lost first.
  append_sortable(!time                                               ? static_cast<std::int64_t>(events_)
                  : std::ranges::any_of(matches, starts_or_ends_rule) ? 0
                                                                      : 1,
                  record_);
  for (const Field& field : event.fields) {
    if (is_needed(field)) serial::put_each(record_, true, field);
  }
  serial::put_each(record_, false, matches.size());
  for (const RuleMatch& match : matches) serial::put(record_, match);
  sorted_.add(record_ += place);
}

void Replay::note_time(Nanoseconds time) {
  const auto [first, last] = first_and_last_time_.value_or(std::pair(time, time));
  first_and_last_time_ = {std::min(first, time), std::max(last, time)};
  if (clock_step_ == 0) return;
  const Nanoseconds start = time - (time % clock_step_ + clock_step_) % clock_step_;
  if (clock_steps_.insert(start).second) keep({}, start, {}, "");
}

void Replay::add(EventBatch& batch) {
  engine_.match(batch, [&](std::uint32_t row, std::optional<Nanoseconds> time, std::span<const RuleMatch> matches) {
    ++events_;
    if (time) note_time(*time);
    if (!matches.empty()) keep(batch.events[row], time, matches, batch.place(row));
  });
}

void Replay::finish(const RuleEngine::Visitor& on_firing, const FaultVisitor& on_fault) {
  const std::vector<Rule>& rules = engine_.rules();
  if (const auto timed = std::ranges::find_if(rules, &Rule::is_timed);
      timed != rules.end() && events_ > 0 && !first_and_last_time_) {
    fail(ErrorCode::kBadRequest,
         "the rule {} needs times, and no event has one; name a table's column with `time: COLUMN` (--time COLUMN), or "
         "`define` the field time",
         timed->name);
  }
  if (first_and_last_time_) engine_.advance(first_and_last_time_->first, on_firing);
  const Nanoseconds now = wall_time();
  std::vector<RuleMatch> matches;
  sorted_.drain([&](std::string_view record) {
    Cursor in(record);
    const Nanoseconds time = take_sortable(in);
    take_sortable(in);
    Event event;
    while (in.varint() != 0) serial::get(in, event.fields.emplace_back());
    serial::get(in, matches);
    if (first_and_last_time_) engine_.advance(std::min(time, first_and_last_time_->second), on_firing);
    // Among events that have times, one without has no place in the order.
    const auto minds_order = [&](const RuleMatch& match) { return rules[match.rule].has_state(); };
    const bool is_out_of_order = time == kNoTime && first_and_last_time_ && std::erase_if(matches, minds_order) > 0;
    const std::string fault = engine_.take(event, time == kNoTime ? now : time, matches, on_firing);
    if (is_out_of_order || !fault.empty()) on_fault(std::string(in.rest()), is_out_of_order ? "it has no time" : fault);
  });
  if (first_and_last_time_) engine_.advance(first_and_last_time_->second, on_firing);
}

}  // namespace skimdex
