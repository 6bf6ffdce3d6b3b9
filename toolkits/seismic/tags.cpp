#include "seismic/tags.h"

#include "seismic/locate.h"

namespace skimdex::seismic {
namespace {

void tag_with_location(const Measurements& measurements, const EventWindow& window, const TdoaOptions& options,
                       Event& event) {
  std::vector<std::size_t> sensors;
  sensors.reserve(window.traces.size());
  for (const Trace& trace : window.traces) sensors.push_back(options.sensors.number_of(trace.sensor));
  Observations observations;
  for (const Measurement& each : measurements) {
    if (each.lag_s && sensors[each.a] != sensors[each.b])
      observations.differences.push_back({sensors[each.a], sensors[each.b], *each.lag_s});
  }
  observations.find_arrivals();
  const TravelTimes times(options.sensors, *options.velocity_m_s);
  const Location location = validated(locate(observations.arrivals, times, {}), observations.differences, times);
  const auto set = [&](const char* name, double value) { event.set(name, location.is_found ? value : NAN); };
  set("x_m", location.place.x());
  set("y_m", location.place.y());
  set("z_m", location.place.z());
  set("error_m", location.errors.tail<3>().norm());
  event.set("located", location.is_found && location.reason.empty());
}

}  // namespace

void tag_with(const Measurements& measurements, const EventWindow& window, const TdoaOptions& options, Event& event) {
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
  if (options.velocity_m_s) tag_with_location(measurements, window, options, event);
}

}  // namespace skimdex::seismic
