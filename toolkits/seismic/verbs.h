// What the command line and Python call. docs/seismic.md describes each verb, its settings and its rows.
#pragma once

#include "seismic/output.h"
#include "seismic/traces.h"

namespace skimdex::seismic {

struct Call {
  /// Files of traces, or tables of differences.
  std::vector<std::string> inputs;
  /// In place of such files. If none has a name, they are named as raw channels are.
  std::vector<Trace> traces;
  StepReader settings;
  RowSink& rows;
  const RunOptions& run;
};

/// Each returns false if some of the input could not be read, which a notice has then named.
bool detect_tremors(Call& call);
bool measure_differences(Call& call);
bool locate_sources(Call& call);
bool fit_velocity(Call& call);

inline bool run_verb(std::string_view verb, Call&& call) {
  return (verb == "detect"   ? detect_tremors
          : verb == "tdoa"   ? measure_differences
          : verb == "locate" ? locate_sources
                             : fit_velocity)(call);
}

}  // namespace skimdex::seismic
