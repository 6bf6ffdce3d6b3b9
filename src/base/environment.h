// Settings that come from environment variables.
#pragma once

#include <string>

namespace skimdex::inline base {

/// Returns the value of an environment variable, or an empty string if it is not set.
std::string env_variable(const char* name);

/// Returns the variable as an integer from 1 to `max`, or `by_default` if it is not set. Throws for other values.
unsigned env_number(const char* name, unsigned by_default, unsigned max);

/// Returns the folder for this user's persistent state, `$XDG_STATE_HOME/skimdex` or `~/.local/state/skimdex`. The
/// folder may not exist yet.
std::string state_folder();

/// These return a trimmed secret for an HTTP header. They throw if it has blanks, control characters or non-ASCII.
std::string env_credential(const char* name);
std::string checked_credential(std::string_view text, std::string_view origin);

}  // namespace skimdex::inline base
