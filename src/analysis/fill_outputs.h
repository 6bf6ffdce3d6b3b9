#pragma once

#include "analysis/fill_plan.h"
#include "analysis/histogram_file.h"
#include "execute/executor.h"

namespace skimdex::analysis {

/// The ROOT file and the plots of one analysis. The arguments must outlive it.
class FillOutputs {
 public:
  /// Throws if an output cannot be written, so that no work is wasted.
  FillOutputs(const Analysis& analysis, const FillPlan& plan, const FillOptions& options, execute::Executor& executor);

  /// No output appears until all are complete. `cut` is for the provenance.
  void write(const Filled& filled, const Cut& cut);

 private:
  /// Returns the name that the pattern gives a histogram in a ROOT file.
  [[nodiscard]] std::string object_name(const std::string& histogram, const std::string& region,
                                        const std::string& variation, const Labels& group) const;
  void require_distinct_object_names() const;
  void name_plots(output::OutputGuard& guard);
  [[nodiscard]] PlotStyle style_of(const Analysis::Histogram& histogram, const std::string& region,
                                   const Cut& cut) const;
  void draw_plots(const Filled& filled, const Cut& cut, const std::filesystem::path& folder);

  const Analysis& analysis_;
  const FillPlan& plan_;
  const FillOptions& options_;
  execute::Executor& executor_;
  std::string pattern_;
  std::optional<HistogramFile> file_;
  std::optional<Plotter> plotter_;
  /// For each histogram and region of it.
  std::vector<std::string> plot_names_;
};

}  // namespace skimdex::analysis
