#pragma once

#include "skimdex/analysis.h"
#include "tasks/worker_process.h"

namespace skimdex::analysis {

/// Returns "pdf", "svg" or "png" if `path` ends so, and else an empty text.
std::string picture_format_of(const std::string& path);

struct PlotStyle {
  /// These stand above the frame, at its left and right.
  std::string title;
  std::string region;
  /// What the heights are.
  std::string quantity = "Entries";
  bool stack = false;
  bool log = false;
  /// As Analysis::legend.
  std::vector<std::pair<std::string, std::string>> legend;
  /// Whether dollar signs in the title enclose mathematics, as they do in labels. Those of a cut do not.
  bool is_title_a_label = false;
};

/// One histogram in each of its groups.
struct Plot {
  std::vector<const FilledHistogram*> groups;
  PlotStyle style;
  /// As picture_format_of() gives it.
  std::string format;
};

/// Draws plots with Matplotlib, in processes that run python/skimdex/_plots.py.
class Plotter {
 public:
  /// Starts the processes, so that they load while the caller does other work. `run` must outlive it.
  Plotter(std::size_t processes, const RunOptions& run);

  /// Waits until they can draw, and throws if they cannot.
  void require_ready();
  /// Gives `take` the index and the bytes of each picture, in order.
  void draw(const std::vector<Plot>& plots, const std::function<void(std::size_t, std::string_view)>& take);

 private:
  std::string receive_from(const tasks::WorkerProcess& process) const;

  const RunOptions& run_;
  std::vector<std::unique_ptr<tasks::WorkerProcess>> processes_;
  bool is_ready_ = false;
};

}  // namespace skimdex::analysis
