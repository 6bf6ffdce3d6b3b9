#pragma once

#include <chrono>
#include <memory>

#include "server/http.h"
#include "server/server.h"

namespace skimdex::server {

inline constexpr std::size_t kMaxConnections = 4096;

/// Of a form, as a URL has them.
QueryValues form_values(const std::string& text);

/// Accepts connections, each on a thread of its own, so that a slow one holds up no other.
class Listener {
 public:
  /// Must not throw. `refused` is 0, or the status for a request that is not valid HTTP.
  using Handler = std::function<HttpResponse(const HttpRequest&, int refused)>;

  /// Throws if it cannot have the address, or use the certificate.
  Listener(const ServerOptions& options, Handler handler);
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  /// Waits for the connections.
  ~Listener();

  [[nodiscard]] int port() const;
  /// False if some connection is still open after `patience`.
  bool stop(std::chrono::milliseconds patience);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace skimdex::server
