// The interface through which a toolkit adds routes to a server.
#pragma once

#include "server/routes.h"
#include "server/tokens.h"

namespace skimdex::server {

/// The parts of a server that its extension may use. They all outlive the extension.
struct ExtensionHost {
  Context& context;
  /// Null if the server has no tokens.
  TokenFile* tokens;
  /// Writes a line of the server's log. Thread-safe.
  std::function<void(const std::string&)> log;
};

class Extension {
 public:
  virtual ~Extension() = default;
  /// Returns the routes to add. Their handlers are called on many threads, and only while this object exists.
  virtual std::vector<Route> routes() = 0;
};

}  // namespace skimdex::server
