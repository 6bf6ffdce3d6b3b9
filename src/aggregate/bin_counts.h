#pragma once

#include "aggregate/binning.h"
#include "aggregate/sums.h"
#include "output/outputs.h"

namespace skimdex {

/// What a histogram holds while it is filled.
class BinCounts {
 public:
  /// `binning` must outlive it. Only a ROOT file needs the moments.
  BinCounts(const Binning& binning, bool wants_moments)
      : binning_(binning), wants_moments_(wants_moments), counters_(binning.edges().size() + 2) {}

  void add(double value) { ++counter_for(value, 1).entries; }
  void add(double value, double weight) { counter_for(value, weight).add(weight); }
  void add(const BinCounts& other);
  [[nodiscard]] BinCounts emptied() const { return {binning_, wants_moments_}; }

  [[nodiscard]] Histogram histogram(bool is_weighted) const;
  [[nodiscard]] HistogramContents stored_form(std::string name, bool is_weighted) const;

 private:
  Counter& counter_for(double value, double weight) {
    if (std::isnan(value)) return counters_.back();
    const std::size_t bin = binning_.bin_of(value);
    if (wants_moments_ && bin > 0 && bin < binning_.edges().size()) {
      moments_[0].add(weight * value);
      moments_[1].add(weight * value * value);
    }
    return counters_[bin];
  }

  const Binning& binning_;
  bool wants_moments_;
  /// The underflow, the bins, the overflow, and what is not a number.
  std::vector<Counter> counters_;
  /// Of wx and wx², within the bins.
  std::array<Sum, 2> moments_;
};

/// Whether it ends in .root or .svg.
bool is_histogram_file(const std::string& path);

/// Adds the filling of a histogram to the operations of a SkimStep.
std::vector<std::string> with_histogram(std::vector<std::string> operations, const std::string& expression,
                                        const std::string& weight);

/// Writes the draft of `options.output`: a picture of `all`, or a ROOT file by `task`.
void draft_histograms(const std::vector<Histogram>& all, HistogramTask task, const HistogramOptions& options,
                      const Draft& draft, WorkerPool& workers);

}  // namespace skimdex
