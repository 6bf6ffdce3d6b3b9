#pragma once

#include "pipeline/stage.h"

namespace skimdex {

struct Pipeline::Plan {
  pipeline::SourcePlan source;
  std::vector<pipeline::StagePlan> stages;
  /// The YAML file that the plan came from, if any. It identifies a live run's state folder.
  std::string path;
  /// If set, a live run neither reads nor leaves any state.
  bool is_dry_run = false;

  /// Returns the text that identifies this pipeline to state_folder_for().
  [[nodiscard]] std::string owner() const;
};

}  // namespace skimdex

namespace skimdex::pipeline {

PipelineReport run_pipeline(const Pipeline::Plan& plan, const PipelineOptions& options, const RunOptions& run);

/// Returns a copy of `run` whose callbacks may be called from any thread.
RunOptions thread_safe(RunOptions run);

}  // namespace skimdex::pipeline
