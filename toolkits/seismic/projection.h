#pragma once

#include "pipeline/step_reader.h"
#include "seismic/python_helper.h"
#include "seismic/sensors.h"

namespace skimdex::seismic {

/// Converts between metres and WGS84 degrees, through pyproj. In degrees, x is the longitude and y the latitude.
class Projection {
 public:
  /// Reads the settings `crs` and `origin`.
  Projection(pipeline::StepReader& settings, PythonHelper& python);

  /// Returns false while it is not known where on Earth the metres lie.
  [[nodiscard]] bool is_set() const { return !crs_.empty(); }
  /// Puts x = y = 0 in the middle of `places`, which are in degrees, and tells the user. It keeps a frame that is set.
  void centre_on(const std::vector<Position>& places, const RunOptions& run);
  void to_metres(std::vector<Position>& places) const;
  void to_degrees(std::vector<Position>& places) const;

 private:
  void set_origin(double latitude, double longitude);
  void convert(const std::string& function, std::vector<Position>& places) const;

  PythonHelper& python_;
  std::string crs_;
};

}  // namespace skimdex::seismic
