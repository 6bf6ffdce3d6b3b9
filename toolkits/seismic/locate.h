#pragma once

#include "seismic/arrivals.h"
#include "seismic/travel_times.h"

namespace skimdex::seismic {

/// What is known of a source beforehand.
struct Constraint {
  std::optional<Position> place;
  std::optional<double> z_m;

  /// The origin time, and the first coordinates.
  [[nodiscard]] Eigen::Index unknowns() const { return place ? 1 : z_m ? 3 : 4; }
};

struct Location {
  bool is_found = false;
  /// Why it is not, or else a warning.
  std::string reason;
  Point place = Point::Zero();
  /// On the clock of the arrivals.
  double origin_s = 0;
  /// One standard deviation of the origin time, x, y and z, by the scatter of the residuals.
  Eigen::Vector4d errors = Eigen::Vector4d::Zero();
  double scatter_s = 0;
  /// These are in step with the arrivals. An outlier has the weight 0, and all others 1.
  Eigen::VectorXd residuals_s;
  Eigen::VectorXd weights;
  /// The slopes of each arrival by the unknowns.
  Eigen::MatrixXd slopes;
};

/// Needs one arrival more than it has unknowns.
Location locate(const std::vector<Arrival>& arrivals, const TravelTimes& times, const Constraint& known);

double residual_of(const Difference& difference, const Point& place, const TravelTimes& times);

/// None, if it misses most of the differences by a tenth of the time between their sensors.
Location vetted(Location location, const std::vector<Difference>& differences, const TravelTimes& times);

}  // namespace skimdex::seismic
