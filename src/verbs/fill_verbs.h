// The verbs that fill histograms of several axes.
#pragma once

#include "verbs/verb.h"

namespace skimdex::verbs {

Json tallies_json(const std::vector<Tally>& tallies);

/// The arguments of `hist`.
struct HistogramRequest {
  /// Throws if they do not fit together. `own_call` must outlive it.
  explicit HistogramRequest(const VerbCall& own_call);

  /// Runs it as an analysis of one histogram.
  [[nodiscard]] Results fill_several_axes() const;

  const VerbCall& call;
  std::vector<Analysis::Axis> axes;
  std::vector<std::string> by;
  /// It has the bins of the first axis.
  HistogramOptions options;
};

/// Tables that name files are read only if the arguments have `analysis_path`, from whose folder they then count.
Results run_fill(const VerbCall& call);

}  // namespace skimdex::verbs
