#pragma once

#include "seismic/layers.h"
#include "seismic/tdoa.h"

namespace skimdex::seismic {

/// Adds the results of `tdoa` to an event as fields. If the options have a velocity, it locates the event too.
class Tagger {
 public:
  /// Reads the settings that say where sources may lie.
  Tagger(const TdoaOptions& options, pipeline::StepReader& settings, const RunOptions& run);

  void tag(const Measurements& measurements, const EventWindow& window, Event& event) const;

 private:
  void tag_with_location(const Measurements& measurements, const EventWindow& window, Event& event) const;

  Sensors sensors_;
  std::vector<Point> points_;
  Region region_;
  std::optional<LayeredTimes> times_;
};

}  // namespace skimdex::seismic
