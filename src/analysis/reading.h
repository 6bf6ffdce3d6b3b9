// Reads analysis files. The parser of YAML stands in a module, since loading it would slow every other command.
#pragma once

#include "skimdex/analysis.h"

/// The module's entry point, in modules/analysis_reader.cpp. It throws an Error that names the line.
extern "C" void skimdex_parse_analysis(const std::string& yaml, const std::string& origin, skimdex::Analysis& analysis);

namespace skimdex::analysis {

/// These do the work of parse_analysis() and read_tables().
Analysis parse(const std::string& yaml, const std::string& origin);
void load_tables(Analysis& analysis, const std::string& folder, RunOptions run);

}  // namespace skimdex::analysis
