#pragma once

#include "seismic/grid.h"
#include "skimdex/run_options.h"

namespace skimdex::seismic {

/// Gives the first-arrival travel time from any point to each sensor. Thread-safe.
class TravelTimes {
 public:
  TravelTimes(const Sensors& sensors, double velocity_m_s);
  /// Solves the eikonal equation from each sensor, so rays bend.
  TravelTimes(const Sensors& sensors, const SpeedModel& model, const RunOptions& run);

  [[nodiscard]] const Point& sensor(std::size_t number) const { return sensors_[number]; }
  double time_s(std::size_t sensor, const Point& source, Point& gradient) const;
  /// Calls `visitor(midpoint, length)` for short steps along the ray. This needs a SpeedModel.
  void trace_ray(std::size_t sensor, Point source, const std::function<void(const Point&, double)>& visitor) const;

 private:
  std::vector<Point> sensors_;
  double slowness_s_m_ = 0;
  Grid grid_{};
  /// The pace (travel time / straight distance) by sensor and node. Unlike the time, it is smooth at the sensor.
  std::vector<std::vector<float>> paces_;
};

}  // namespace skimdex::seismic
