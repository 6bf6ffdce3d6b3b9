#pragma once

#include <sys/types.h>

#include "server/http.h"

namespace skimdex::server {

/// The user whose process has the client's end of a TCP connection within this machine. Nothing if that end is closed
/// or elsewhere, or if the kernel does not tell.
std::optional<uid_t> local_user_at(const SocketAddress& client, const SocketAddress& server);

}  // namespace skimdex::server
