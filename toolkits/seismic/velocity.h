// Fits the wave speed to shots at known positions and tremors at unknown ones.
#pragma once

#include "seismic/locate.h"

namespace skimdex::seismic {

struct Survey {
  Sensors sensors;
  std::vector<Observations> events;
  /// The constraint on each event, in the order of `events`.
  std::vector<SourceConstraint> known;

  [[nodiscard]] std::vector<Location> locate_all(const TravelTimes& times, const RunOptions& run) const;
};

struct UniformSpeed {
  double velocity_m_s = 0;
  double error_m_s = 0;
  std::vector<Location> locations;
};

/// Fits one speed for the whole volume. Throws ErrorCode::kBadRequest if the survey does not determine it.
UniformSpeed fit_uniform_speed(const Survey& survey, std::optional<double> guess_m_s, const RunOptions& run);

struct GridSpeed {
  SpeedModel model;
  /// The total length of the rays near each node, weighted as in the interpolation.
  Eigen::VectorXd ray_lengths_m;
  std::vector<Location> locations;
};

/// Fits speeds on a grid around the sensors and events. `roughness` is the typical relative step between two nodes.
GridSpeed fit_grid_speed(const Survey& survey, const UniformSpeed& start, double spacing_m, double roughness,
                         const RunOptions& run);

/// Returns the root mean square of all residuals except those of outliers.
double rms_of(const std::vector<Location>& locations);

}  // namespace skimdex::seismic
