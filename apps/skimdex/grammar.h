#pragma once

#include "commands.h"

namespace skimdex::cli {

using Action = Status (Commands::*)();

/// Fills `request`, and returns what to run. Null if there is nothing more to do, as after --help.
Action parse_arguments(int argc, char** argv, Request& request);

}  // namespace skimdex::cli
