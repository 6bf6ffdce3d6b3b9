// The speed of the waves, from shots at known places and tremors at unknown ones.
#pragma once

#include "seismic/locate.h"

namespace skimdex::seismic {

struct Survey {
  Sensors sensors;
  std::vector<Observations> events;
  /// In step with the events.
  std::vector<Constraint> known;

  [[nodiscard]] std::vector<Location> locate_all(const TravelTimes& times, const RunOptions& run) const;
};

struct UniformSpeed {
  double velocity_m_s = 0;
  double error_m_s = 0;
  std::vector<Location> locations;
};

/// Throws ErrorCode::kBadRequest if the survey does not fix it.
UniformSpeed fit_uniform_speed(const Survey& survey, std::optional<double> guess_m_s, const RunOptions& run);

struct GridSpeed {
  SpeedModel model;
  /// By node: how much of all rays lies near it.
  Eigen::VectorXd ray_lengths_m;
  std::vector<Location> locations;
};

/// The grid covers the sensors and the events. `roughness` is the relative step that is usual between two nodes.
GridSpeed fit_grid_speed(const Survey& survey, const UniformSpeed& start, double spacing_m, double roughness,
                         const RunOptions& run);

/// Of all residuals but the outliers'.
double rms_of(const std::vector<Location>& locations);

}  // namespace skimdex::seismic
