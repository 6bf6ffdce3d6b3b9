// The command line, pipelines and Python all give settings as keys and texts. docs/seismic.md lists them.
#pragma once

#include "pipeline/step_reader.h"
#include "seismic/table.h"
#include "seismic/traces.h"

namespace skimdex::seismic {

/// These throw ErrorCode::kBadRequest for a value of the wrong form.
std::optional<double> real_setting(StepReader& settings, const std::string& key);
std::optional<double> positive_setting(StepReader& settings, const std::string& key);
/// The first of `choices` if it is not given.
std::string choice_setting(StepReader& settings, const std::string& key, const std::vector<std::string>& choices);
/// With the options that all tables share.
Table table_setting(StepReader& settings, const std::string& key);
/// ISO 8601, or Unix seconds.
Nanoseconds time_setting(const std::string& text, std::string_view key);

}  // namespace skimdex::seismic
