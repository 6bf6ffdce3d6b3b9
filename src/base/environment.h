// Settings that come from environment variables.
#pragma once

#include <string>

namespace skimdex {

/// Empty if it is not set.
std::string variable(const char* name);

/// A whole number from 1 up to `most`.
unsigned setting(const char* name, unsigned by_default, unsigned most);

/// Where skimdex keeps what it must remember for this user: `$XDG_STATE_HOME/skimdex`, or `~/.local/state/skimdex`. It
/// may not exist yet.
std::string state_folder();

/// The value of a variable that goes into an HTTP header. Throws if it could end the header.
std::string credential(const char* name);
std::string checked_credential(std::string_view text, std::string_view origin);

}  // namespace skimdex
