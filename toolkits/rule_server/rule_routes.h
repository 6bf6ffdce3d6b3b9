// The routes through which each user keeps a rule base, and feeds it events.
#pragma once

#include "server/extension.h"

namespace skimdex {

/// Without ServerOptions::rules, the routes only say how to turn rules on.
std::unique_ptr<Extension> make_rule_routes(const ExtensionHost& host);

}  // namespace skimdex
