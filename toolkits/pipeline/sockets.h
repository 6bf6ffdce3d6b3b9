#pragma once

#include "base/file.h"
#include "records/endpoint.h"

namespace skimdex {

/// From tcp://HOST:PORT, HOST:PORT, or a PORT on loopback.
Endpoint tcp_endpoint(const std::string& address);

/// None of these sockets blocks. The port 0 is replaced by the one that it gets. An address beyond loopback is
/// refused unless it `is_public`.
Descriptor listen_at(Endpoint& endpoint, bool is_public);
/// Tries for ten seconds, so that the two ends may start in any order. Calls keep_waiting(), as does send_all().
Descriptor connect_to(const Endpoint& endpoint);
void send_all(const Descriptor& socket, std::string_view bytes, std::string_view name);

}  // namespace skimdex
