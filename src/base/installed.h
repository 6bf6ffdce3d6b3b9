#pragma once

#include <string>

namespace skimdex::inline base {

/// Returns the path of another file of this installation, such as bin/skimdex-worker. It is found from the place of the
/// program or library that holds this code.
std::string installed_file(const std::string& path);

/// Returns the folder of the program or shared library that is loaded at `address`.
std::string folder_of_code(const void* address);

}  // namespace skimdex::inline base
