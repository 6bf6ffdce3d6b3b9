#pragma once

#include "seismic/correlator.h"
#include "seismic/sensors.h"
#include "seismic/settings.h"

namespace skimdex::seismic {

/// Selects the pairs of traces to correlate: listed pairs, nearest neighbours, or by default all pairs.
struct PairChoice {
  /// The names of the listed pairs, flattened as a, b, a, b and so on.
  std::vector<std::string> listed;
  std::uint64_t neighbours = 0;
  SKIMDEX_FIELDS(listed, neighbours)

  /// Reads the settings. The value of `key` is "all", "neighbours" or a table of pairs.
  static PairChoice of(pipeline::StepReader& settings, const std::string& key);

  /// Returns the selected pairs. With no positions, a trace's neighbours are the traces that follow it in the input.
  [[nodiscard]] std::vector<TracePair> among(const std::vector<Trace>& traces,
                                             const std::vector<Position>& positions) const;
};

}  // namespace skimdex::seismic
