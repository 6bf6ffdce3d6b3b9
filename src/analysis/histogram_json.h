#pragma once

#include <nlohmann/json_fwd.hpp>

#include "skimdex/analysis.h"

namespace skimdex::analysis {

/// These give the forms that docs/routes.md describes. Python's results and the plots are made from them too.
nlohmann::ordered_json json_of(const Tally& tally);
nlohmann::ordered_json json_of(const FilledHistogram& histogram);

}  // namespace skimdex::analysis
