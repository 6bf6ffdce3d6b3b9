#pragma once

#include <string>

namespace skimdex {

/// The path of another file of this installation, such as bin/skimdex-worker: near the program or library that holds
/// this code, or else where it was built.
std::string installed_file(const std::string& path);

/// The folder of the program or library that holds this address.
std::string folder_of_code(const void* address);

}  // namespace skimdex
