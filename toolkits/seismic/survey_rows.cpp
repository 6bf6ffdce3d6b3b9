#include "seismic/survey_rows.h"

#include <set>

#include "base/text.h"
#include "seismic/traces.h"

namespace skimdex::seismic {
namespace {

Cell id_cell(const Survey& survey, const Observations& event) {
  return survey.has_numbered_events ? Cell(*number_in<std::int64_t>(event.event)) : Cell(std::string_view(event.event));
}

Cell time_cell(double seconds) { return seconds_of(nanoseconds_of(seconds)); }

std::string date_of(const Observations& event, double time_s) {
  return event.first_arrival ? records::time_text(*event.first_arrival + nanoseconds_of(time_s)) : "";
}

/// Adds the latitude and longitude of some places to their rows, if it is known where on Earth the survey lies.
class Degrees {
 public:
  Degrees(const Survey& survey, const std::vector<Point>& places) : is_known_(survey.projection.is_set()) {
    if (!is_known_) return;
    std::ranges::transform(places, std::back_inserter(places_), position_at);
    survey.projection.to_degrees(places_);
  }

  [[nodiscard]] std::vector<std::string> after(std::vector<std::string> names) const {
    if (is_known_) names.insert(names.end(), {"latitude", "longitude", "depth_m"});
    return names;
  }

  void append(std::size_t number, bool has_place, std::vector<Cell>& row) const {
    if (!is_known_) return;
    const Position& place = places_[number];
    for (const double value : {std::round(place.y * 1e9) / 1e9, std::round(place.x * 1e9) / 1e9, rounded(-place.z)})
      row.push_back(has_place ? Cell(value) : Cell());
  }

 private:
  bool is_known_;
  std::vector<Position> places_;
};

std::vector<Cell> row_of_place(const Observations& event, const Location& location, const std::string& date) {
  std::set<std::size_t> sensors;
  std::int64_t used = 0;
  for (Eigen::Index i = 0; const Arrival& arrival : event.arrivals) {
    if (location.weights[i++] == 0) continue;
    sensors.insert(arrival.sensor);
    ++used;
  }
  return {{},
          rounded(location.place.x()),
          rounded(location.place.y()),
          rounded(location.place.z()),
          output::text_cell(date),
          time_cell(location.origin_s),
          rounded(location.errors[1]),
          rounded(location.errors[2]),
          rounded(location.errors[3]),
          time_cell(location.errors[0]),
          time_cell(rms_of({&location, 1})),
          static_cast<std::int64_t>(sensors.size()),
          {},
          used,
          static_cast<std::int64_t>(event.arrivals.size()) - used};
}

}  // namespace

void print_sensors(const Survey& survey, RowSink& rows) {
  rows.start({"sensor", "x_m", "y_m", "z_m"});
  for (std::size_t i = 0; const Position& at : survey.sensors.positions)
    rows.add(std::array<Cell, 4>{survey.sensors.names[i++], at.x, at.y, at.z});
}

void print_terms(const Survey& survey, RowSink& rows) {
  const StationTerms& terms = survey.terms;
  rows.start({"sensor", "phase", "term_s", "error_s", "arrivals"});
  for (std::size_t i = 0; i < terms.rows.size(); ++i) {
    const int row = terms.rows[i];
    if (row < 0 || terms.covariance(row, row) == 0) continue;
    rows.add(std::array<Cell, 5>{survey.sensors.names[i / 2], name_of(static_cast<Phase>(i % 2)),
                                 time_cell(terms.terms_s[i]), time_cell(std::sqrt(terms.covariance(row, row))),
                                 std::int64_t{terms.counts[i]}});
  }
}

void print_locations(const Solution& solution, RowSink& rows) {
  constexpr std::size_t kReasonColumn = 12;
  constexpr std::size_t kColumns = 15;
  std::vector<Point> places;
  places.reserve(solution.locations.size());
  for (const Location& each : solution.locations)
    places.emplace_back(each.is_found() ? each.place : Point::Constant(NAN));
  const Degrees degrees(solution.survey, places);
  rows.start(degrees.after({"event", "x_m", "y_m", "z_m", "time", "origin_s", "x_error_m", "y_error_m", "z_error_m",
                            "origin_error_s", "rms_s", "sensors", "reason", "arrivals", "outliers"}));
  for (std::size_t i = 0; i < places.size(); ++i) {
    const Observations& event = solution.survey.events[i];
    const Location& location = solution.locations[i];
    const std::string date = location.is_found() ? date_of(event, location.origin_s) : "";
    std::vector<Cell> row = location.is_found() ? row_of_place(event, location, date) : std::vector<Cell>(kColumns);
    row[0] = id_cell(solution.survey, event);
    row[kReasonColumn] = output::text_cell(location.reason);
    degrees.append(i, location.is_found(), row);
    rows.add(row);
  }
}

void print_arrivals(const Solution& solution, RowSink& rows) {
  const Survey& survey = solution.survey;
  rows.start({"event", "sensor", "phase", "time", "weight", "distance_m", "travel_time_s", "term_s", "residual_s",
              "is_outlier", "channel"});
  for (std::size_t number = 0; number < survey.events.size(); ++number) {
    const Observations& event = survey.events[number];
    const Location& location = solution.locations[number];
    for (Eigen::Index i = 0; i < std::ssize(event.arrivals); ++i) {
      const Arrival& arrival = event.arrivals[i];
      const std::string date = date_of(event, arrival.time_s);
      std::array<Cell, 11> row{id_cell(survey, event), survey.sensors.names[arrival.sensor], name_of(arrival.phase),
                               output::text_cell(date), rounded(arrival.weight)};
      if (location.is_found()) {
        row[5] = rounded((survey.points[arrival.sensor] - location.place).norm());
        row[6] = time_cell(arrival.time_s - location.origin_s);
        row[7] = time_cell(survey.terms.of(arrival));
        row[8] = time_cell(location.residuals_s[i]);
        row[9] = location.weights[i] == 0;
      }
      row[10] = output::text_cell(arrival.channel);
      rows.add(row);
    }
  }
}

void print_residuals(const Solution& solution, RowSink& rows) {
  const Survey& survey = solution.survey;
  const auto has_picks = [](const Observations& event) { return event.differences.empty() && !event.arrivals.empty(); };
  if (std::ranges::any_of(survey.events, has_picks)) return print_arrivals(solution, rows);
  rows.start({"event", "a", "b", "lag_s", "residual_s"});
  for (std::size_t i = 0; i < survey.events.size(); ++i) {
    const Location& location = solution.locations[i];
    for (const TimeDifference& each : survey.events[i].differences) {
      const Cell residual =
          location.is_found() ? time_cell(residual_of(each, location.place, survey.medium(solution.times))) : Cell();
      rows.add(std::array<Cell, 5>{id_cell(survey, survey.events[i]), survey.sensors.names[each.a],
                                   survey.sensors.names[each.b], each.lag_s, residual});
    }
  }
}

void print_model(const Survey& survey, const GridSpeed& speed, RowSink& rows) {
  const SpeedModel& model = speed.times->model();
  std::vector<Point> places(model.grid.size());
  for (int node = 0; node < model.grid.size(); ++node) places[node] = model.place_of(node);
  const Degrees degrees(survey, places);
  rows.start(degrees.after({"x_m", "y_m", "z_m", "velocity_m_s", "ray_length_m"}));
  for (int node = 0; node < model.grid.size(); ++node) {
    const Point& at = places[node];
    std::vector<Cell> row{rounded(at.x()), rounded(at.y()), rounded(at.z()), rounded(1 / model.slowness_s_m[node]),
                          rounded(speed.ray_lengths_m[node])};
    degrees.append(node, true, row);
    rows.add(row);
  }
}

void print_rays(const Survey& survey, const GridSpeed& speed, RowSink& rows) {
  rows.start({"event", "sensor", "phase", "x_m", "y_m", "z_m"});
  for (std::size_t number = 0; number < survey.events.size(); ++number) {
    const Location& location = speed.locations[number];
    for (Eigen::Index i = 0; const Arrival& arrival : survey.events[number].arrivals) {
      if (!location.is_usable() || location.weights[i++] == 0) continue;
      for (const Point& point : speed.times->ray(arrival.sensor, location.place)) {
        const Point at = speed.times->model().from_frame(point);
        rows.add(std::array<Cell, 6>{id_cell(survey, survey.events[number]), survey.sensors.names[arrival.sensor],
                                     name_of(arrival.phase), rounded(at.x()), rounded(at.y()), rounded(at.z())});
      }
    }
  }
}

}  // namespace skimdex::seismic
