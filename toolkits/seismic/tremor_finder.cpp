#include "seismic/tremor_finder.h"

#include <set>

#include "base/report.h"
#include "base/text.h"
#include "tasks/parallel.h"

namespace skimdex::seismic {

DetectOptions DetectOptions::of(pipeline::StepReader& settings, const std::string& method_key) {
  DetectOptions options;
  TriggerOptions& trigger = options.trigger;
  trigger.is_classic = choice_setting(settings, method_key, {"recursive", "classic"}) == "classic";
  trigger.band = Band::of(settings);
  trigger.sta_s = positive_setting(settings, "sta").value_or(trigger.sta_s);
  trigger.lta_s = positive_setting(settings, "lta").value_or(trigger.lta_s);
  trigger.on = positive_setting(settings, "on").value_or(trigger.on);
  trigger.off = positive_setting(settings, "off").value_or(trigger.off);
  if (trigger.lta_s <= trigger.sta_s) fail(ErrorCode::kBadRequest, "lta must be longer than sta, {} s", trigger.sta_s);
  if (trigger.off > trigger.on) fail(ErrorCode::kBadRequest, "off must not be above on, {}", trigger.on);
  if (trigger.on >= trigger.lta_s / trigger.sta_s)
    fail(ErrorCode::kBadRequest, "on must be below lta / sta, {}, which no ratio exceeds",
         trigger.lta_s / trigger.sta_s);
  options.min_sensors = settings.number("min_sensors").value_or(options.min_sensors);
  options.before_s = real_setting(settings, "before").value_or(2 * trigger.sta_s);
  options.length_s = positive_setting(settings, "length");
  return options;
}

TimeSpan TremorFinder::window_of(const EventWindow& tremor) const {
  const records::Nanoseconds before = nanoseconds_of(options_.before_s);
  const records::Nanoseconds start = tremor.time - before;
  return {start,
          options_.length_s ? start + nanoseconds_of(*options_.length_s) : tremor.time + tremor.duration() + before};
}

void TremorFinder::join_triggers(records::Nanoseconds known) {
  for (; !pending_.empty(); pending_.pop_front()) {
    EventWindow tremor{0, pending_[0].on};
    records::Nanoseconds off = tremor.time;
    std::set<std::string_view> sensors;
    std::vector<Trigger*> members;
    for (Trigger& trigger : pending_) {
      if (trigger.on > off) break;
      if (!sensors.insert(trigger.sensor).second) continue;
      members.push_back(&trigger);
      tremor.triggers.push_back(trigger);
      off = std::max(off, trigger.off);
    }
    if (off >= known) return;
    // A group of triggers that ends no later than the previous tremor is a part of that tremor.
    if (sensors.size() >= options_.min_sensors && off > last_off_) {
      last_off_ = off;
      tremor.event = ++tremors_;
      for (Trigger* member : members) member->tremor = member->tremor == 0 ? tremor.event : member->tremor;
      waiting_.push_back(std::move(tremor));
    }
    if (on_trigger) on_trigger(pending_[0]);
  }
}

std::vector<EventWindow> TremorFinder::advance(records::Nanoseconds settled) {
  records::Nanoseconds known = settled;
  for (std::size_t i = 0; i < detectors_.size(); ++i) {
    if (recording_.channels()[i].span.value_or(TimeSpan()).end < settled) detectors_[i].close();
    std::ranges::move(detectors_[i].take_triggers(), std::back_inserter(pending_));
    known = std::min(known, detectors_[i].on_since().value_or(known));
  }
  std::ranges::sort(pending_, {}, [](const Trigger& each) { return std::tie(each.on, each.off, each.sensor); });
  join_triggers(known);
  std::vector<EventWindow> whole;
  for (; !waiting_.empty() && (!options_.keeps_waveforms || window_of(waiting_[0]).end < settled);
       waiting_.pop_front()) {
    if (options_.keeps_waveforms) waiting_[0].traces = recording_.cut(window_of(waiting_[0]));
    whole.push_back(std::move(waiting_[0]));
  }
  if (!pending_.empty()) known = std::min(known, pending_[0].on);
  if (!waiting_.empty()) known = std::min(known, waiting_[0].time);
  recording_.forget_before(options_.keeps_waveforms
                               ? known - std::max<records::Nanoseconds>(nanoseconds_of(options_.before_s), 0)
                               : INT64_MAX);
  return whole;
}

std::vector<EventWindow> TremorFinder::feed(Piece&& piece) {
  recording_.add(std::move(piece));
  const std::vector<Recording::Channel>& channels = recording_.channels();
  for (std::size_t i = detectors_.size(); i < channels.size(); ++i)
    detectors_.emplace_back(options_.trigger, channels[i].sensor, options_.offsets[channels[i].sensor]);
  tasks::parallel_for_each((channels.size() + kLanes - 1) / kLanes, run_, [&](std::size_t group) {
    const std::size_t count = std::min(kLanes, channels.size() - group * kLanes);
    StaLta::feed(std::span(detectors_).subspan(group * kLanes, count),
                 std::span(channels).subspan(group * kLanes, count));
  });
  return advance(recording_.settled());
}

std::vector<EventWindow> TremorFinder::finish() {
  if (detectors_.size() < options_.min_sensors) {
    fail(ErrorCode::kBadRequest, "too few sensors: min_sensors is {}, and the input has {}", options_.min_sensors,
         detectors_.size());
  }
  std::vector<std::string> unused;
  for (std::size_t i = 0; i < detectors_.size(); ++i) {
    if (!detectors_[i].has_warmed_up()) unused.push_back(recording_.channels()[i].sensor);
  }
  if (!unused.empty()) {
    notify(run_, "warning: {} could not trigger, since no unbroken run is longer than lta, {} s", join_some(unused),
           options_.trigger.lta_s);
  }
  return advance(INT64_MAX);
}

}  // namespace skimdex::seismic
