#pragma once

#include "aggregate/fill_sink.h"

namespace skimdex::analysis {

/// Turns an analysis into a sink, and knows which part of the sink's state has which name.
class FillPlan {
 public:
  struct Region {
    std::string name;
    std::vector<std::string> steps;
    /// The stage before its first step, and the one after each.
    std::vector<std::uint32_t> stages;
  };

  /// The snapshot's catalog must have the analysis's names. Throws if the analysis is wrong, but compiles little of it.
  FillPlan(const Analysis& analysis, const Cut& given_cut, const tag_index::Snapshot& snapshot,
           std::uint64_t max_cells);

  /// Returns whether some axis has no edges yet, so that a pass must find the range of its values.
  [[nodiscard]] bool needs_ranges() const;
  /// Takes the `ranges` that the sink has found in all groups.
  void choose_edges(const std::vector<aggregate::FillSink::AxisRange>& ranges);

  /// What the index can apply first. The parts of the given cut that a variation changes are in the sink.
  Cut cut;
  std::vector<std::string> by;
  std::vector<Labels> groups;
  std::vector<Region> regions;
  /// For each histogram, the numbers of its regions.
  std::vector<std::vector<std::size_t>> regions_of_histograms;
  aggregate::FillSink sink;

 private:
  void add_regions(std::uint32_t first_stage);
  void add_histogram(const Analysis::Histogram& histogram);
  void require_few_cells(std::uint64_t cells_in_group) const;

  const Analysis& analysis_;
  std::uint64_t max_cells_;
};

}  // namespace skimdex::analysis
