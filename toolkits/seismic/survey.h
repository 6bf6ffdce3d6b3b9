#pragma once

#include "seismic/locate.h"
#include "seismic/projection.h"

namespace skimdex::seismic {

/// The sensors, the events and the ground of one run of `locate` or `velocity`, in metres.
struct Survey {
  /// Reads the inputs and the tables that the settings name. Events keep the places of shots only if `takes_shots`.
  Survey(const std::vector<std::string>& inputs, pipeline::StepReader& settings, bool takes_shots,
         const RunOptions& run);

  [[nodiscard]] Medium medium(const TravelTimes& times) const { return {points, times, region, terms}; }
  /// Returns the known places of events.
  [[nodiscard]] std::vector<Point> shots() const;

  PythonHelper python;
  Projection projection;
  Sensors sensors;
  /// The sensors' positions again.
  std::vector<Point> points;
  /// They are sorted by their ids if all of those are whole numbers, and otherwise as in the inputs.
  std::vector<Observations> events;
  bool has_numbered_events = false;
  Region region;
  StationTerms terms;
  double vp_vs = kUsualVpVs;
};

}  // namespace skimdex::seismic
