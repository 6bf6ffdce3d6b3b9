#pragma once

#include "base/file.h"
#include "records/endpoint.h"

namespace skimdex::pipeline {

/// Parses tcp://HOST:PORT, HOST:PORT, or a bare PORT, which means loopback.
records::Endpoint tcp_endpoint(const std::string& address);

/// Returns a non-blocking listening socket. If the endpoint's port is 0, it is replaced by the port that was assigned.
/// Throws for an address other than loopback, unless `is_public`.
Descriptor listen_at(records::Endpoint& endpoint, bool is_public);
/// Returns a non-blocking socket, retrying for ten seconds. Calls run_wait_callbacks(), as send_all() does.
Descriptor connect_to(const records::Endpoint& endpoint);
void send_all(const Descriptor& socket, std::string_view bytes, std::string_view name);

}  // namespace skimdex::pipeline
