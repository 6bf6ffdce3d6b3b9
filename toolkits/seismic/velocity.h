// Fits the wave speed to shots at known positions and tremors at unknown ones.
#pragma once

#include "seismic/survey.h"

namespace skimdex::seismic {

struct UniformSpeed {
  /// Says why the fit has not come to an end, or is empty.
  std::string reason;
  double velocity_m_s = 0;
  double error_m_s = 0;
  std::vector<Location> locations;
};

/// Fits one speed of P for the whole volume.
UniformSpeed fit_uniform_speed(const Survey& survey, std::optional<double> guess_m_s, const RunOptions& run);

/// Says why the events do not support the speeds with which they were located, or returns an empty text.
std::string fault_of_speeds(const std::vector<Location>& locations);

}  // namespace skimdex::seismic
