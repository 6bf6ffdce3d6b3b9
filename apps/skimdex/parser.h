#pragma once

#include "command.h"

namespace skimdex::cli {

/// Throws ErrorCode::kBadRequest if the command line is wrong.
void parse_arguments(int argc, char** argv, Parsed& parsed);

}  // namespace skimdex::cli
