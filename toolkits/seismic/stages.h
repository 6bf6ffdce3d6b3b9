#pragma once

#include "pipeline/stage.h"

namespace skimdex::seismic {

/// Plans the pipeline processor `detect` or `tdoa`.
pipeline::StagePlan plan_seismic_stage(const std::string& kind, pipeline::StepReader& settings);

}  // namespace skimdex::seismic
