// Cut flows, overlaps and histograms.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "skimdex/cut.h"

namespace skimdex {

/// Without a weight, each entry weighs 1.
struct Tally {
  std::uint64_t entries = 0;
  double weight = 0;
  double squared_weight = 0;
};

/// The result for the files that have some labels.
template <typename Result>
struct Grouped {
  Labels labels;
  Result value;
};

template <typename Result>
using ByGroup = std::vector<Grouped<Result>>;

struct ValueRange {
  double least = 0;
  double greatest = 0;
};

struct CutFlow {
  /// The events before the first step.
  Tally all;
  /// For each step, the events that pass it and all before it.
  std::vector<Tally> passed;
};

struct Overlap {
  /// The names of the cuts, with globs expanded.
  std::vector<std::string> cuts;
  /// The events that pass both of two cuts.
  std::vector<std::vector<Tally>> both;
};

struct HistogramOptions {
  /// 0 means about 20, or one for each value of a small integer.
  std::uint64_t bins = 0;
  /// Two numbers are the ends of `bins` equal bins, and more are all edges. None takes in every finite value.
  std::vector<double> edges;
  /// An expression with one value an event, or one for each value of the histogram's.
  std::string weight;
  /// If not empty, a `.root`, `.pdf`, `.svg` or `.png` file to write.
  std::string output;
  bool force = false;
  /// Whether a picture stacks the simulated groups under the data, and whether it has a log scale.
  bool stack = false;
  bool log = false;
};

struct Histogram {
  /// A bin holds its lower edge, and not its upper.
  std::vector<double> edges;
  std::vector<Tally> bins;
  Tally underflow;
  Tally overflow;
  Tally not_a_number;
  /// The labels of its group, where there are groups.
  Labels labels;
};

}  // namespace skimdex
