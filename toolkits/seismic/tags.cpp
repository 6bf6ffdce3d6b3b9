#include "seismic/tags.h"

#include "seismic/locate.h"

namespace skimdex::seismic {

Tagger::Tagger(const TdoaOptions& options, pipeline::StepReader& settings, const RunOptions& run)
    : sensors_(options.sensors), points_(points_of(sensors_.positions)) {
  if (!options.velocity_m_s) return;
  std::vector<Point> known = points_;
  std::erase_if(known, [](const Point& point) { return !point.allFinite(); });
  PythonHelper python(run);
  region_ = Region::of(settings, known, {}, Projection(settings, python));
  times_.emplace(std::vector{Layer()}, points_, region_).set_uniform(*options.velocity_m_s, kUsualVpVs);
}

void Tagger::tag_with_location(const Measurements& measurements, const EventWindow& window, Event& event) const {
  std::vector<std::size_t> sensors;
  sensors.reserve(window.traces.size());
  for (const Trace& trace : window.traces) sensors.push_back(sensors_.number_of(trace.sensor));
  Observations observations;
  for (const Measurement& each : measurements) {
    if (each.lag_s && sensors[each.a] != sensors[each.b])
      observations.differences.push_back({sensors[each.a], sensors[each.b], *each.lag_s});
  }
  observations.find_arrivals();
  const StationTerms terms;
  const Medium medium{points_, *times_, region_, terms};
  Location location = search(observations, medium);
  judge(location, observations, medium, 0);
  const auto set = [&](const char* name, double value) { event.set(name, location.is_found() ? value : NAN); };
  set("x_m", location.place.x());
  set("y_m", location.place.y());
  set("z_m", location.place.z());
  set("error_m", location.errors.tail<3>().norm());
  event.set("located", location.is_found());
}

void Tagger::tag(const Measurements& measurements, const EventWindow& window, Event& event) const {
  std::array<std::vector<Scalar>, 5> columns;
  std::int64_t measured = 0;
  double sum = 0;
  for (const Measurement& each : measurements) {
    columns[0].emplace_back(window.traces[each.a].sensor);
    columns[1].emplace_back(window.traces[each.b].sensor);
    columns[2].push_back(each.lag_s ? Scalar(*each.lag_s) : Scalar());
    columns[3].push_back(each.coefficient ? Scalar(*each.coefficient) : Scalar());
    columns[4].emplace_back(each.reason(window));
    measured += each.lag_s ? 1 : 0;
    sum += each.lag_s ? std::abs(*each.coefficient) : 0;
  }
  for (std::size_t i = 0; const char* name : {"a", "b", "lag_s", "coefficient", "reason"})
    event.set(name, std::move(columns[i++]));
  event.set("measured", measured);
  event.set("mean_coefficient", sum / static_cast<double>(std::max<std::int64_t>(measured, 1)));
  if (times_) tag_with_location(measurements, window, event);
}

}  // namespace skimdex::seismic
