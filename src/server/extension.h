// How a toolkit adds routes to a server. The server knows nothing else of it.
#pragma once

#include "server/routes.h"
#include "server/tokens.h"

namespace skimdex::server {

/// What a server lends its extension. All of it outlives the extension.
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
  /// The handlers are called on many threads, and only while this object lasts.
  virtual std::vector<Route> routes() = 0;
};

}  // namespace skimdex::server
