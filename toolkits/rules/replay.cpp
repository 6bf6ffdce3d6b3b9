#include "rules/replay.h"

#include "records/dates.h"
#include "records/field_encoding.h"
#include "tables/table_options.h"

namespace skimdex::rules {
namespace {

/// Events with no time come last, in the order in which they were added.
constexpr records::Nanoseconds kNoTime = INT64_MAX;
constexpr records::Nanoseconds kPeriodsInClockStep = 1000;
constexpr records::Nanoseconds kLongestClockStep = 365 * 86'400 * records::kSecond;
constexpr std::uint64_t kSignBit = std::uint64_t{1} << 63;

/// Appends a number as bytes whose lexicographic order is the numeric order.
void append_sortable(std::int64_t number, std::string& out) {
  out += bytes_of(std::array{__builtin_bswap64(static_cast<std::uint64_t>(number) ^ kSignBit)});
}

std::int64_t take_sortable(Cursor& in) {
  return static_cast<std::int64_t>(__builtin_bswap64(in.fixed<std::uint64_t>()) ^ kSignBit);
}

/// Ranks events with equal times: `after` events come first, then `until` events, then all others.
std::int64_t rank_of(std::span<const RuleMatch> matches) {
  const auto has = [&](RuleMatch::Kind kind) { return std::ranges::count(matches, kind, &RuleMatch::kind) > 0; };
  return has(RuleMatch::Kind::kStarts) ? 0 : has(RuleMatch::Kind::kEnds) ? 1 : 2;
}

}  // namespace

Replay::Replay(RuleEngine& engine) : engine_(engine) {
  std::set<std::string> names;
  bool sends_events = false;
  for (const Rule& rule : engine.rules()) {
    if (rule.every > 0) {
      const records::Nanoseconds step =
          std::min(rule.every, kLongestClockStep / kPeriodsInClockStep) * kPeriodsInClockStep;
      clock_step_ = clock_step_ == 0 ? step : std::min(clock_step_, step);
    }
    std::vector<std::string> own = rule.placeholder_fields();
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
  return !needed_fields_ || std::ranges::any_of(*needed_fields_, [&](const std::string& name) {
    return records::is_same_name(name, field.name);
  });
}

void Replay::keep(const Event& event, std::optional<records::Nanoseconds> time, std::span<const RuleMatch> matches,
                  const std::string& place) {
  record_.clear();
  append_sortable(time.value_or(kNoTime), record_);
  append_sortable(time ? rank_of(matches) : static_cast<std::int64_t>(events_), record_);
  for (const Field& field : event.fields) {
    if (is_needed(field)) serial::put_each(record_, true, field);
  }
  serial::put_each(record_, false, matches.size());
  for (const RuleMatch& match : matches) serial::put(record_, match);
  sorted_.add(record_ += place);
}

void Replay::note_time(records::Nanoseconds time) {
  const auto [first, last] = first_and_last_time_.value_or(std::pair(time, time));
  first_and_last_time_ = {std::min(first, time), std::max(last, time)};
  if (clock_step_ == 0) return;
  const records::Nanoseconds start = round_down(time, clock_step_);
  if (clock_steps_.insert(start).second) keep({}, start, {}, "");
}

void Replay::add(records::EventBatch& batch) {
  engine_.match(batch,
                [&](std::uint32_t row, std::optional<records::Nanoseconds> time, std::span<const RuleMatch> matches) {
                  for (const Field& field : events_++ == 0 ? std::span(batch.events[row].fields) : std::span<Field>()) {
                    const auto* text = std::get_if<std::string>(&field.value);
                    if (field_with_date_.empty() && text != nullptr && records::may_be_date(*text))
                      field_with_date_ = field.name;
                  }
                  if (time) note_time(*time);
                  if (!matches.empty()) keep(batch.events[row], time, matches, batch.place(row));
                });
}

void Replay::require_no_need_of_times() const {
  for (const Rule& rule : engine_.rules()) {
    // Events that have dates may be out of order, so a stateful rule needs their times too.
    if (!rule.is_timed() && !(rule.has_state() && !field_with_date_.empty())) continue;
    fail(ErrorCode::kBadRequest,
         "the rule {0} needs times, and no event has one; name a table's column with {1}, or `define` the field time",
         rule.name, tables::option_text("time", field_with_date_.empty() ? "COLUMN" : field_with_date_));
  }
}

std::string Replay::warning() const {
  if (first_and_last_time_ || field_with_date_.empty()) return {};
  return fmt::format("the firings are dated now; if {0} is the events' time, give {1}", field_with_date_,
                     tables::option_text("time", field_with_date_));
}

void Replay::finish(const RuleEngine::Visitor& on_firing, const FaultVisitor& on_fault) {
  const std::vector<Rule>& rules = engine_.rules();
  if (events_ > 0 && !first_and_last_time_) require_no_need_of_times();
  if (first_and_last_time_) engine_.advance(first_and_last_time_->first, on_firing);
  const records::Nanoseconds now = records::wall_time();
  std::vector<RuleMatch> matches;
  sorted_.drain([&](std::string_view record) {
    Cursor in(record);
    const records::Nanoseconds time = take_sortable(in);
    take_sortable(in);
    Event event;
    while (in.varint() != 0) serial::get(in, event.fields.emplace_back());
    serial::get(in, matches);
    if (first_and_last_time_) engine_.advance(std::min(time, first_and_last_time_->second), on_firing);
    // If other events have times, an event without one cannot be ordered, so stateful rules skip it.
    const auto needs_order = [&](const RuleMatch& match) { return rules[match.rule].has_state(); };
    const bool is_out_of_order = time == kNoTime && first_and_last_time_ && std::erase_if(matches, needs_order) > 0;
    const std::string fault = engine_.take(event, time == kNoTime ? now : time, matches, on_firing);
    if (is_out_of_order || !fault.empty()) on_fault(std::string(in.rest()), is_out_of_order ? "it has no time" : fault);
  });
  if (first_and_last_time_) engine_.advance(first_and_last_time_->second, on_firing);
}

}  // namespace skimdex::rules
