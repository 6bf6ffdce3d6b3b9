// The user's grid credentials, found as the grid's own tools find them. Each is empty if there is none.
#pragma once

#include <string>

namespace skimdex {

/// By WLCG's Bearer Token Discovery.
std::string grid_token();
/// The path of an X.509 proxy.
std::string grid_proxy();
/// The folder of the grid's certificate authorities.
std::string grid_certificates();

}  // namespace skimdex
