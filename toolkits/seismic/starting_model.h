#pragma once

#include "seismic/layers.h"
#include "seismic/speed_model.h"
#include "seismic/survey.h"

namespace skimdex::seismic {

struct StartingModel {
  /// Says why there is no model, or is empty.
  std::string reason;
  SpeedModel model;
  /// The events' locations in it, or none if all are shots.
  std::vector<Location> locations;
};

/// Lays a grid around the sensors and events. It is a section if they lie in a line, and hangs from the ground if there
/// is one. Its speeds are those of `layers` if there are any, or else the linear rise with depth that fits shots on the
/// ground, or else the one speed that fits all events.
StartingModel starting_model(const Survey& survey, double spacing_m, const std::vector<Layer>& layers,
                             std::optional<double> guess_m_s, const RunOptions& run);

}  // namespace skimdex::seismic
