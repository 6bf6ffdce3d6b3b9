// What describes a dataset, as the JSON that HTTP and Python give.
#pragma once

#include "verbs/verb.h"

namespace skimdex::verbs {

/// Has all that `info` shows: columns, files, samples and versions.
Json description_json(const Dataset& dataset);
Json faults_json(const std::vector<SkippedFile>& faults);
Json comparison_json(const Comparison& ids);

}  // namespace skimdex::verbs
