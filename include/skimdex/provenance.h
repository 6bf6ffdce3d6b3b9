// Where the contents of a ROOT file came from. Every one that skimdex writes from a dataset records it, and `hadd` and
// further skims keep it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "skimdex/cut.h"

namespace skimdex {

/// One request that chose events.
struct SkimStep {
  /// "skim", "pick", "hist", "select", or "run" for a pipeline.
  std::string command;
  std::string dataset;
  /// 0 where files were read directly.
  std::uint64_t version = 0;
  std::string tree;
  std::string cut;
  /// As CMS golden JSON; empty if there was none.
  std::string mask;
  bool masks_only_data = false;
  /// As in Cut.
  Labels labels;
  /// The dataset's, each as "NAME=EXPRESSION".
  std::vector<std::string> definitions;
  /// As in SkimOptions.
  std::vector<std::string> branches;
  bool unique = false;
  /// What was done after the cut, in order, such as a pipeline's "cut: pt > 20" or "histogram: pt".
  std::vector<std::string> operations;
};

/// A file that a skim descends from, and that is no skim itself.
struct OriginDescription {
  std::string address;
  /// The same for copies of the file.
  std::string identity;
  /// These three are of that whole file.
  std::uint64_t events = 0;
  Labels labels;
  std::optional<double> sum_of_weights;
  /// Why that sum does not hold for this skim by itself; empty if it does.
  std::string note;
};

struct Provenance {
  /// The earliest first.
  std::vector<SkimStep> steps;
  std::vector<OriginDescription> sources;
};

}  // namespace skimdex
