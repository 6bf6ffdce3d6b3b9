#pragma once

#include <memory>

#include "seismic/ground.h"
#include "seismic/projection.h"

namespace skimdex::seismic {

/// Says where a source may lie.
struct Region {
  Box bounds{Point::Constant(-HUGE_VAL), Point::Constant(HUGE_VAL)};
  /// It is null in a mine.
  std::shared_ptr<const Ground> ground;
  /// Is true if the ground is only inferred from the sensors' places.
  bool is_ground_assumed = false;
  /// The greatest depth below the ground.
  double depth_m = HUGE_VAL;
  std::optional<Section> section;
  std::optional<double> z_m;

  /// Reads the settings `ground`, `bounds`, `line` and `z`. The ground is raised to any shot that lies above it.
  static Region of(pipeline::StepReader& settings, const std::vector<Point>& sensors, const std::vector<Point>& shots,
                   const Projection& projection);

  /// Returns a point of the region that is near `point`, or `point` itself if it lies inside.
  [[nodiscard]] Point clamped(Point point) const;
  /// Returns the directions in which a source can move. The last is upwards, unless the height is known.
  [[nodiscard]] std::vector<Point> directions() const;
};

}  // namespace skimdex::seismic
