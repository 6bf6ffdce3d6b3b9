// The verbs `locate` and `velocity`, which read differences of arrival times.
#include "base/report.h"
#include "base/text.h"
#include "seismic/settings.h"
#include "seismic/velocity.h"
#include "seismic/verbs.h"
#include "tasks/parallel.h"

namespace skimdex::seismic {
namespace {

/// Rounds to six decimals, beyond which the digits are noise.
double rounded(double value) { return std::round(value * 1e6) / 1e6 + 0.0; }
double rounded_time(double seconds) { return seconds_of(nanoseconds_of(seconds)); }

Survey survey_of(VerbCall& call) {
  Survey survey{Sensors::read(table_setting(call.settings, "sensors"))};
  if (survey.sensors.names.empty())
    fail(ErrorCode::kBadRequest, "give the sensors: a table of sensor, x_m, y_m and z_m");
  survey.events = read_observations(call.inputs, call.settings.table_options(), survey.sensors);
  tasks::parallel_for_each(survey.events.size(), call.run, [&](std::size_t i) { survey.events[i].find_arrivals(); });
  survey.known.resize(survey.events.size(), {std::nullopt, real_setting(call.settings, "z")});
  return survey;
}

void print_location(const Observations& event, const Location& location, RowSink& rows) {
  std::vector<Cell> row(13);
  std::string time;
  if (location.is_found) {
    if (event.first_arrival) time = records::time_text(*event.first_arrival + nanoseconds_of(location.origin_s));
    row = {event.event,
           rounded(location.place.x()),
           rounded(location.place.y()),
           rounded(location.place.z()),
           output::text_cell(time),
           rounded_time(location.origin_s),
           rounded(location.errors[1]),
           rounded(location.errors[2]),
           rounded(location.errors[3]),
           rounded_time(location.errors[0]),
           rounded_time(rms_of({location})),
           static_cast<std::int64_t>(location.weights.sum()),
           {}};
  }
  row.front() = event.event;
  row.back() = output::text_cell(location.reason);
  rows.add(row);
}

void print_residuals(const Observations& event, const Location& location, const Sensors& sensors,
                     const TravelTimes& times, RowSink& rows) {
  for (const TimeDifference& each : event.differences) {
    const double residual_s = residual_of(each, location.place, times);
    rows.add(std::array<Cell, 5>{event.event, sensors.names[each.a], sensors.names[each.b], each.lag_s,
                                 location.is_found ? Cell(rounded_time(residual_s)) : Cell()});
  }
}

std::int64_t count_found(const std::vector<Location>& locations) {
  return std::ranges::count(locations, true, &Location::is_found);
}

/// Warns of events that the fit does not explain. Throws if they are the majority, since they then decide the fit.
void check_speed_fit(const Survey& survey, const std::vector<Location>& locations, const TravelTimes& times,
                     const RunOptions& run) {
  const std::int64_t used = count_found(locations);
  std::vector<std::string> unexplained;
  for (std::size_t i = 0; i < locations.size(); ++i) {
    if (locations[i].is_found && !validated(locations[i], survey.events[i].differences, times).is_found)
      unexplained.push_back(
          fmt::format("{}{}", survey.events[i].event, survey.known[i].place ? " at its given place" : ""));
  }
  if (2 * std::ssize(unexplained) > used) {
    fail(ErrorCode::kBadRequest, "the best fit leaves the lags of {} of {} events unexplained; are they noise?",
         unexplained.size(), used);
  }
  if (!unexplained.empty())
    notify(run, "warning: the lags of {} of {} events are not explained: {}", unexplained.size(), used,
           join_some(unexplained));
}

}  // namespace

bool locate_sources(VerbCall& call) {
  pipeline::StepReader& settings = call.settings;
  const std::optional<double> velocity = positive_setting(settings, "velocity");
  const Table model = table_setting(settings, "model");
  if (velocity.has_value() != model.source.empty()) fail(ErrorCode::kBadRequest, "give either a velocity or a model");
  const bool lists_residuals = settings.flag("residuals");
  Output output(settings, {}, call.inputs, call.rows);
  const Survey survey = survey_of(call);
  settings.require_all_used();
  const TravelTimes times = velocity ? TravelTimes(survey.sensors, *velocity)
                                     : TravelTimes(survey.sensors, SpeedModel::read(model), call.run);
  const std::vector<Location> locations = survey.locate_all(times, call.run);
  if (!locations.empty() && std::cmp_less_equal(survey.sensors.names.size(), survey.known[0].unknowns()))
    fail(ErrorCode::kBadRequest, "{}; a known z spares one", locations[0].reason);
  using Names = std::vector<std::string>;
  output.rows().start(lists_residuals
                          ? Names{"event", "a", "b", "lag_s", "residual_s"}
                          : Names{"event", "x_m", "y_m", "z_m", "time", "origin_s", "x_error_m", "y_error_m",
                                  "z_error_m", "origin_error_s", "rms_s", "sensors", "reason"});
  for (std::size_t i = 0; i < locations.size(); ++i) {
    lists_residuals
        ? print_residuals(survey.events[i], locations[i], survey.sensors, times, output.rows())
        : print_location(survey.events[i], validated(locations[i], survey.events[i].differences, times), output.rows());
  }
  output.publish(call.run);
  return true;
}

bool fit_velocity(VerbCall& call) {
  pipeline::StepReader& settings = call.settings;
  const std::optional<double> guess = positive_setting(settings, "velocity");
  const std::optional<double> spacing_m = positive_setting(settings, "grid");
  const double roughness = spacing_m ? positive_setting(settings, "roughness").value_or(0.03) : 0;
  Output output(settings, {}, call.inputs, call.rows);
  Survey survey = survey_of(call);
  if (const Table shots = table_setting(settings, "shots"); !shots.source.empty()) {
    read_table(shots, [&](const TableLine& line) {
      const auto event = std::ranges::find(survey.events, line.integer({"event"}), &Observations::event);
      if (event == survey.events.end()) line.refuse("there are no differences of that event");
      if (std::exchange(survey.known[event - survey.events.begin()].place, Position::of(line)))
        line.refuse("that event stands twice");
    });
  }
  settings.require_all_used();
  const UniformSpeed uniform = fit_uniform_speed(survey, guess, call.run);
  const std::int64_t used = count_found(uniform.locations);
  if (used < std::ssize(survey.events))
    notify(call.run, "warning: {} of {} events could not be used; `locate` tells why", std::ssize(survey.events) - used,
           survey.events.size());
  RowSink& rows = output.rows();
  if (spacing_m) {
    const GridSpeed speed = fit_grid_speed(survey, uniform, *spacing_m, roughness, call.run);
    check_speed_fit(survey, speed.locations, TravelTimes(survey.sensors, speed.model, call.run), call.run);
    notify(call.run, "the residuals have an rms of {:.3g} s, and had {:.3g} s at a uniform {:.6g} m/s",
           rms_of(speed.locations), rms_of(uniform.locations), uniform.velocity_m_s);
    rows.start({"x_m", "y_m", "z_m", "velocity_m_s", "ray_length_m"});
    for (int node = 0; node < speed.model.grid.size(); ++node) {
      const Point at = speed.model.grid.point_at(node);
      rows.add(std::array<Cell, 5>{rounded(at.x()), rounded(at.y()), rounded(at.z()),
                                   rounded(1 / speed.model.slowness_s_m[node]), rounded(speed.ray_lengths_m[node])});
    }
  } else {
    check_speed_fit(survey, uniform.locations, TravelTimes(survey.sensors, uniform.velocity_m_s), call.run);
    rows.start({"velocity_m_s", "error_m_s", "rms_s", "events"});
    rows.add(std::array<Cell, 4>{rounded(uniform.velocity_m_s), rounded(uniform.error_m_s),
                                 rounded_time(rms_of(uniform.locations)), used});
  }
  output.publish(call.run);
  return true;
}

}  // namespace skimdex::seismic
