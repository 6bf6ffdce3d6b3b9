// Where the contents of a ROOT file came from. Every file that skimdex writes from a dataset records its provenance,
// and `hadd` and further skims keep it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "skimdex/cut.h"

namespace skimdex {

/// One request that chose events.
struct SkimStep {
  /// The command is "skim", "pick", "hist", "select", or "run" for a pipeline.
  std::string command;
  std::string dataset;
  /// The dataset's version, or 0 if files were read directly.
  std::uint64_t version = 0;
  std::string tree;
  std::string cut;
  /// The luminosity mask as CMS golden JSON, or empty if there was none.
  std::string mask;
  bool masks_only_data = false;
  /// See Cut::labels.
  Labels labels;
  /// The dataset's definitions, each as "NAME=EXPRESSION".
  std::vector<std::string> definitions;
  /// See SkimOptions for `branches` and `unique`.
  std::vector<std::string> branches;
  bool unique = false;
  /// What was done after the cut, in order, such as a pipeline's "cut: pt > 20" or "histogram: pt".
  std::vector<std::string> operations;
  /// See OpenOptions::dialect.
  std::string dialect;
};

/// An original file that a skim descends from, which is not itself a skim.
struct OriginDescription {
  std::string address;
  /// A digest that is the same for all copies of the file.
  std::string identity;
  /// The events, labels and sum of weights describe the whole original file.
  std::uint64_t events = 0;
  Labels labels;
  std::optional<double> sum_of_weights;
  /// Says why that sum does not apply to this skim alone. It is empty if the sum applies.
  std::string note;
};

struct Provenance {
  /// The steps are in the order in which they ran.
  std::vector<SkimStep> steps;
  std::vector<OriginDescription> sources;
};

}  // namespace skimdex
