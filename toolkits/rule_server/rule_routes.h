// The routes through which each user keeps a rule base, and feeds it events.
#pragma once

#include "server/extension.h"

namespace skimdex::rule_server {

/// Without ServerOptions::rules, the routes only say how to turn rules on.
std::unique_ptr<server::Extension> make_rule_routes(const server::ExtensionHost& host);

}  // namespace skimdex::rule_server
