#include "seismic/survey.h"

#include <set>

#include "base/report.h"
#include "base/text.h"
#include "seismic/readings.h"
#include "seismic/settings.h"
#include "seismic/station_files.h"
#include "tasks/parallel.h"

namespace skimdex::seismic {
namespace {

/// The Earth is taken as flat, which does not hold much further.
constexpr double kMaxDistance = 300'000;

std::optional<TimeSpan> span_of(const std::vector<Observations>& events) {
  std::optional<TimeSpan> span;
  for (const Observations& event : events) {
    const auto time = event.differences.empty() ? event.first_arrival : event.differences[0].onset;
    if (time) span = span ? TimeSpan{std::min(span->start, *time), std::max(span->end, *time)} : TimeSpan{*time, *time};
  }
  return span;
}

/// Calls `visitor` with a reference to each sensor's number in the events.
void for_each_sensor(std::vector<Observations>& events, const std::function<void(std::size_t&)>& visitor) {
  for (Observations& event : events) {
    for (Arrival& arrival : event.arrivals) visitor(arrival.sensor);
    for (TimeDifference& difference : event.differences) {
      visitor(difference.a);
      visitor(difference.b);
    }
  }
}

/// Renumbers the events' sensors from `names` to `sensors`. A bulletin often has a few stations that a list lacks, so
/// their picks are left out, unless they are the majority.
void match_sensors(std::vector<Observations>& events, const std::vector<std::string>& names, const Sensors& sensors,
                   const RunOptions& run) {
  std::vector<std::optional<std::size_t>> numbers;
  std::vector<std::string> unknown;
  for (const std::string& name : names) {
    if (!numbers.emplace_back(sensors.find(name))) unknown.push_back(name);
  }
  std::size_t picks = 0;
  std::size_t left_out = 0;
  for (Observations& event : events) {
    picks += event.arrivals.size();
    left_out += std::erase_if(event.arrivals, [&](const Arrival& arrival) { return !numbers[arrival.sensor]; });
  }
  if (2 * left_out > picks) std::ignore = sensors.number_of(unknown[0]);
  for_each_sensor(events, [&](std::size_t& sensor) {
    sensor = numbers[sensor] ? *numbers[sensor] : sensors.number_of(names[sensor]);
  });
  if (left_out > 0)
    notify(run, "warning: left out {} at sensors with no position: {}", counted(left_out, "pick"), join_some(unknown));
}

/// Reduces an event to one arrival for each sensor and phase: the earliest of those with the most weight.
void settle_arrivals(Observations& event) {
  std::erase_if(event.differences, [](const TimeDifference& each) { return each.a == each.b; });
  event.find_arrivals();
  std::vector<Arrival>& arrivals = event.arrivals;
  std::set<std::size_t> seen;
  std::vector<const Arrival*> order;
  order.reserve(arrivals.size());
  for (const Arrival& arrival : arrivals) order.push_back(&arrival);
  std::ranges::stable_sort(order, {}, [](const Arrival* each) { return std::pair(-each->weight, each->time_s); });
  std::erase_if(order, [&](const Arrival* each) { return !seen.insert(StationTerms::index_of(*each)).second; });
  std::ranges::sort(order);
  std::vector<Arrival> kept;
  kept.reserve(order.size());
  for (const Arrival* arrival : order) kept.push_back(*arrival);
  arrivals = std::move(kept);
  if (arrivals.empty() || event.counts_from_origin) return;
  const double earliest_s = std::ranges::min(arrivals, {}, &Arrival::time_s).time_s;
  for (Arrival& arrival : arrivals) arrival.time_s -= earliest_s;
  if (event.first_arrival) *event.first_arrival += nanoseconds_of(earliest_s);
}

std::size_t first_sensor_of(const Observations& event) {
  return std::ranges::min(event.arrivals, {}, &Arrival::time_s).sensor;
}

void project_sensors(Survey& survey, const RunOptions& run) {
  std::vector<Position> firsts;
  for (const Observations& event : survey.events) {
    if (!event.arrivals.empty()) firsts.push_back(survey.sensors.positions[first_sensor_of(event)]);
  }
  survey.projection.centre_on(firsts.empty() ? survey.sensors.positions : firsts, run);
  survey.projection.to_metres(survey.sensors.positions);
}

void drop_distant_picks(Survey& survey, double limit_m, const RunOptions& run) {
  std::size_t left_out = 0;
  for (Observations& event : survey.events) {
    if (event.arrivals.empty()) continue;
    const std::vector<Position>& places = survey.sensors.positions;
    const Position near = event.place.value_or(places[first_sensor_of(event)]);
    const auto is_far = [&](std::size_t sensor) { return !(distance(places[sensor], near) <= limit_m); };
    left_out += std::erase_if(event.arrivals, [&](const Arrival& arrival) { return is_far(arrival.sensor); });
    std::erase_if(event.differences, [&](const TimeDifference& each) { return is_far(each.a) || is_far(each.b); });
  }
  if (left_out > 0)
    notify(run, "left out {} from further than max_distance, {} m", counted(left_out, "arrival"), limit_m);
}

/// A network's list of stations may span a continent, of which the survey needs a corner.
void drop_unused_sensors(Survey& survey) {
  Sensors used;
  std::map<std::size_t, std::size_t> numbers;
  for_each_sensor(survey.events, [&](std::size_t& sensor) { numbers[sensor]; });
  for (auto& [before, after] : numbers) {
    after = used.names.size();
    used.names.push_back(survey.sensors.names[before]);
    used.positions.push_back(survey.sensors.positions[before]);
  }
  for_each_sensor(survey.events, [&](std::size_t& sensor) { sensor = numbers[sensor]; });
  survey.sensors = std::move(used);
}

void read_shots(Survey& survey, const Table& table) {
  std::vector<Observations*> shots;
  std::vector<Position> places;
  bool are_in_degrees = false;
  read_table(table, [&](const TableLine& line) {
    const auto event = std::ranges::find(survey.events, line.id({"event", "event_id"}), &Observations::event);
    if (event == survey.events.end()) line.refuse("there are no times of that event");
    if (std::ranges::count(shots, &*event) > 0) line.refuse("that event stands twice");
    are_in_degrees = is_in_degrees(line);
    shots.push_back(&*event);
    places.push_back(position_of(line));
  });
  if (are_in_degrees) survey.projection.to_metres(places);
  for (std::size_t i = 0; i < shots.size(); ++i) shots[i]->place = places[i];
}

StationTerms read_terms(const Table& table, const Sensors& sensors) {
  StationTerms terms;
  terms.terms_s.resize(2 * sensors.names.size());
  std::set<std::size_t> seen;
  read_table(table, [&](const TableLine& line) {
    const std::optional<Phase> phase = line.has_column({"phase"}) ? phase_named(line.text({"phase"})) : Phase::kP;
    if (!phase) line.refuse("its phase must be P or S");
    const std::optional<std::size_t> sensor = sensors.find(line.text({"sensor", "station"}));
    if (!sensor) return;
    const std::size_t index = StationTerms::index_of({*sensor, 0, *phase});
    if (!seen.insert(index).second) line.refuse("that term stands twice");
    terms.terms_s[index] = line.real({"term_s"});
  });
  if (seen.empty()) fail(ErrorCode::kBadRequest, "the terms name none of the sensors");
  return terms;
}

}  // namespace

Survey::Survey(const std::vector<std::string>& inputs, pipeline::StepReader& settings, bool takes_shots,
               const RunOptions& run)
    : python(run), projection(settings, python), vp_vs(positive_setting(settings, "vp_vs").value_or(kUsualVpVs)) {
  if (vp_vs <= 1) fail(ErrorCode::kBadRequest, "vp_vs must be above 1, since P is faster than S");
  const Table stations_file = table_setting(settings, "sensors");
  Readings readings = read_readings(inputs, settings.table_options(), python, run);
  events = std::move(readings.events);
  bool are_in_degrees = false;
  if (!readings.sensors.positions.empty()) {
    if (!stations_file.source.empty()) fail(ErrorCode::kBadRequest, "{} has its own sensors", inputs[0]);
    sensors = std::move(readings.sensors);
  } else {
    Stations stations = read_stations(stations_file, span_of(events), python);
    if (stations.sensors.names.empty())
      fail(ErrorCode::kBadRequest, "give the sensors: StationXML, or a table of sensor, x_m, y_m and z_m");
    sensors = std::move(stations.sensors);
    are_in_degrees = stations.are_in_degrees;
    match_sensors(events, readings.sensors.names, sensors, run);
  }
  tasks::parallel_for_each(events.size(), run, [&](std::size_t i) { settle_arrivals(events[i]); });
  if (are_in_degrees) project_sensors(*this, run);
  if (!takes_shots) {
    for (Observations& event : events) event.place.reset();
  } else if (const Table table = table_setting(settings, "shots"); !table.source.empty()) {
    read_shots(*this, table);
  }
  drop_distant_picks(*this, positive_setting(settings, "max_distance").value_or(kMaxDistance), run);
  if (are_in_degrees) drop_unused_sensors(*this);
  points = points_of(sensors.positions);

  const auto number_of = [](const Observations& event) { return number_in<std::int64_t>(event.event).value_or(0); };
  has_numbered_events = std::ranges::all_of(
      events, [&](const Observations& each) { return std::to_string(number_of(each)) == each.event; });
  if (has_numbered_events) std::ranges::sort(events, {}, number_of);
  region = Region::of(settings, points, shots(), projection);
  if (const Table table = table_setting(settings, "terms"); !table.source.empty()) terms = read_terms(table, sensors);
}

std::vector<Point> Survey::shots() const {
  std::vector<Point> places;
  for (const Observations& event : events) {
    if (event.place) places.push_back(point_of(*event.place));
  }
  return places;
}

}  // namespace skimdex::seismic
