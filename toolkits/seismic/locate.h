#pragma once

#include "seismic/arrivals.h"
#include "seismic/travel_times.h"

namespace skimdex::seismic {

/// What is known about a source's position before the fit.
struct SourceConstraint {
  std::optional<Position> place;
  std::optional<double> z_m;

  /// Returns the number of free parameters, which are the first of: origin time, x, y, z.
  [[nodiscard]] Eigen::Index unknowns() const { return place ? 1 : z_m ? 3 : 4; }
};

struct Location {
  bool is_found = false;
  /// The reason why no location was found, or a warning about the one that was.
  std::string reason;
  Point place = Point::Zero();
  /// The origin time, on the same clock as Arrival::time_s.
  double origin_s = 0;
  /// The standard errors of the origin time, x, y and z, estimated from the scatter of the residuals.
  Eigen::Vector4d errors = Eigen::Vector4d::Zero();
  double scatter_s = 0;
  /// Both vectors are parallel to the arrivals. An outlier has the weight 0, and all other arrivals have 1.
  Eigen::VectorXd residuals_s;
  Eigen::VectorXd weights;
  /// The derivatives of each arrival time (row) with respect to the unknowns (columns).
  Eigen::MatrixXd jacobian;
};

/// Fits the source's position and origin time. The fit needs at least one more arrival than it has unknowns.
Location locate(const std::vector<Arrival>& arrivals, const TravelTimes& times, const SourceConstraint& known);

double residual_of(const TimeDifference& difference, const Point& place, const TravelTimes& times);

/// Rejects the location if most differences miss by over a tenth of the travel time between their sensors.
Location validated(Location location, const std::vector<TimeDifference>& differences, const TravelTimes& times);

}  // namespace skimdex::seismic
