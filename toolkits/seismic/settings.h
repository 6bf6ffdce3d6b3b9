// The command line, pipelines and Python all give settings as keys and texts. docs/seismic.md lists them.
#pragma once

#include "pipeline/step_reader.h"
#include "seismic/table.h"
#include "seismic/traces.h"

namespace skimdex::seismic {

/// All these functions throw ErrorCode::kBadRequest for a malformed value.
std::optional<double> real_setting(pipeline::StepReader& settings, const std::string& key);
std::optional<double> positive_setting(pipeline::StepReader& settings, const std::string& key);
/// Returns the value, which must be among `choices`. The default is the first choice.
std::string choice_setting(pipeline::StepReader& settings, const std::string& key,
                           const std::vector<std::string>& choices);
/// Returns the table that `key` names, with the reading options that all tables share.
Table table_setting(pipeline::StepReader& settings, const std::string& key);
/// Parses a time in ISO 8601 or in Unix seconds.
records::Nanoseconds time_setting(const std::string& text, std::string_view key);

}  // namespace skimdex::seismic
