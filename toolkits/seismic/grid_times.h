#pragma once

#include "seismic/speed_model.h"
#include "seismic/travel_times.h"

namespace skimdex::seismic {

/// Gives travel times in a SpeedModel by solving the eikonal equation below the ground, so rays bend, and go round
/// valleys. S is slower than P by one ratio everywhere.
class GridTimes final : public TravelTimes {
 public:
  /// If `shots` is not empty, times are known only from those places. That is quicker if they are fewer than the
  /// sensors. Throws ErrorCode::kBadRequest if a sensor lies outside the model.
  GridTimes(SpeedModel model, const Sensors& sensors, const Ground* ground, double vp_vs,
            const std::vector<Point>& shots, const RunOptions& run);

  double time_s(std::size_t sensor, Phase phase, const Point& source, Point& gradient) const override;
  /// Returns the ray as points in the model's frame, from one end to the other.
  [[nodiscard]] std::vector<Point> ray(std::size_t sensor, const Point& source) const;
  [[nodiscard]] const SpeedModel& model() const { return model_; }

 private:
  /// Returns the number of the field for a ray, and the ray's other end.
  [[nodiscard]] std::pair<std::size_t, Point> field_for(std::size_t sensor, const Point& source) const;
  double pace_at(std::size_t field, const Point& point, Point& gradient) const;
  [[nodiscard]] Point below_ground(Point point) const;

  SpeedModel model_;
  std::vector<Point> sensors_;
  double vp_vs_;
  bool starts_at_shots_;
  /// The place from which each field spreads.
  std::vector<Point> origins_;
  /// A plain box in the model's frame that is finer than the model, and the height of the ground in its columns.
  Grid grid_;
  Eigen::VectorXd heights_;
  /// The pace (travel time / straight distance) by field and node. Unlike the time, it is smooth at the origin.
  std::vector<std::vector<float>> paces_;
};

}  // namespace skimdex::seismic
