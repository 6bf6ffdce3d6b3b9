#pragma once

#include <sys/types.h>

#include "server/http.h"

namespace skimdex::server {

/// Returns the user who owns the client's end of a TCP connection within this machine. Returns nothing if that end is
/// closed or on another machine, or if the kernel does not tell.
std::optional<uid_t> local_user_at(const SocketAddress& client, const SocketAddress& server);

}  // namespace skimdex::server
