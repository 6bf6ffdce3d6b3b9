#pragma once

#include "seismic/grid_times.h"
#include "seismic/starting_model.h"

namespace skimdex::seismic {

struct GridSpeed {
  /// The times in the fitted model, which they hold too.
  std::shared_ptr<const GridTimes> times;
  std::vector<Location> locations;
  /// The total length of the rays near each node, weighted as in the interpolation.
  Eigen::VectorXd ray_lengths_m;
  double roughness = 0;
};

/// Fits the speeds at the nodes of `start`, jointly with the places of tremors. `roughness` is the usual relative step
/// between two nodes, beyond that in `start`. If it is absent, the least one is taken that predicts held-out arrivals
/// as well as any.
GridSpeed fit_grid_speed(const Survey& survey, const StartingModel& start, std::optional<double> roughness,
                         const RunOptions& run);

}  // namespace skimdex::seismic
