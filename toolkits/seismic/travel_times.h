#pragma once

#include "seismic/arrivals.h"
#include "seismic/grid.h"

namespace skimdex::seismic {

/// The usual ratio of the speeds of P and S, that of a Poisson solid.
inline constexpr double kUsualVpVs = 1.73;

/// Gives the first-arrival travel time from any point to each sensor. Thread-safe.
class TravelTimes {
 public:
  virtual ~TravelTimes() = default;

  /// `gradient` receives the derivatives of the time with respect to the source's place.
  virtual double time_s(std::size_t sensor, Phase phase, const Point& source, Point& gradient) const = 0;
};

}  // namespace skimdex::seismic
