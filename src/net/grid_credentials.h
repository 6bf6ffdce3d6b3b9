// The user's grid credentials, found as the grid's own tools find them. Each function returns "" if there is none.
#pragma once

#include <string>

namespace skimdex::net {

/// Returns the token that WLCG's Bearer Token Discovery finds.
std::string grid_token();
/// Returns the path of the X.509 proxy.
std::string grid_proxy();
/// Returns the folder of the grid's certificate authorities.
std::string grid_certificates();

}  // namespace skimdex::net
