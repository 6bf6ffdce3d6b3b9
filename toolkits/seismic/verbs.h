// The entry points for the command line and Python. docs/seismic.md describes each verb, its settings and its rows.
#pragma once

#include "seismic/output.h"
#include "seismic/traces.h"

namespace skimdex::seismic {

struct VerbCall {
  /// The paths of waveform files, or of picks or lags.
  std::vector<std::string> inputs;
  /// Traces in memory, used in place of files. If none has a name, they are named like raw channels.
  std::vector<Trace> traces;
  pipeline::StepReader settings;
  RowSink& rows;
  const RunOptions& run;
};

/// Each verb returns false if some of the input could not be read, or did not support a result. It has then said so in
/// a notice.
bool detect_tremors(VerbCall& call);
bool measure_differences(VerbCall& call);
bool locate_sources(VerbCall& call);
bool fit_velocity(VerbCall& call);

inline bool run_verb(std::string_view verb, VerbCall&& call) {
  return (verb == "detect"   ? detect_tremors
          : verb == "tdoa"   ? measure_differences
          : verb == "locate" ? locate_sources
                             : fit_velocity)(call);
}

}  // namespace skimdex::seismic
