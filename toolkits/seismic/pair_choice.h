#pragma once

#include "seismic/correlator.h"
#include "seismic/sensors.h"
#include "seismic/settings.h"

namespace skimdex::seismic {

/// All pairs, unless it lists some or asks for neighbours.
struct PairChoice {
  /// The names of a and b, one after the other.
  std::vector<std::string> listed;
  std::uint64_t neighbours = 0;
  SKIMDEX_FIELDS(listed, neighbours)

  /// `key` holds "all", "neighbours" or a table.
  static PairChoice of(StepReader& settings, const std::string& key);

  /// With no positions, neighbours are those that follow in the input.
  [[nodiscard]] std::vector<SamplePair> among(const std::vector<Trace>& traces,
                                              const std::vector<Position>& positions) const;
};

}  // namespace skimdex::seismic
