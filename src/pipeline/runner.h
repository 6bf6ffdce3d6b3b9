#pragma once

#include "pipeline/stage.h"

namespace skimdex {

struct Pipeline::Plan {
  SourcePlan source;
  std::vector<StagePlan> stages;
};

PipelineReport run_pipeline(const Pipeline::Plan& plan, const PipelineOptions& options, const RunOptions& run);

/// A copy whose callbacks may be called from any thread.
RunOptions thread_safe(RunOptions run);

}  // namespace skimdex
