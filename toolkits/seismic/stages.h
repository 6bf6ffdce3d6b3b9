#pragma once

#include "pipeline/stage.h"

namespace skimdex::seismic {

/// Plans the pipeline processor `detect` or `tdoa`.
StagePlan plan_seismic_stage(const std::string& kind, StepReader& settings);

}  // namespace skimdex::seismic
