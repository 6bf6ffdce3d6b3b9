#pragma once

#include "pipeline/stage.h"

namespace skimdex {

struct Pipeline::Plan {
  SourcePlan source;
  std::vector<StagePlan> stages;
  /// The YAML file that it came from, if any. A live run's state is found again by it.
  std::string path;
  /// A live run then neither finds nor leaves any state.
  bool is_rehearsal = false;

  /// See state_folder_for().
  [[nodiscard]] std::string owner() const;
};

PipelineReport run_pipeline(const Pipeline::Plan& plan, const PipelineOptions& options, const RunOptions& run);

/// A copy whose callbacks may be called from any thread.
RunOptions thread_safe(RunOptions run);

}  // namespace skimdex
