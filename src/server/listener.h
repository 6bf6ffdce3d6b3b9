#pragma once

#include <chrono>
#include <memory>

#include "server/http.h"
#include "server/server.h"

namespace skimdex::server {

inline constexpr std::size_t kMaxConnections = 4096;

/// Parses a URL-encoded form, such as "a=1&b=2".
QueryValues form_values(const std::string& text);

/// Accepts connections, each on a thread of its own, so that a slow one holds up no other.
class Listener {
 public:
  /// Must not throw. `refused` is 0, or the status for a request that is not valid HTTP.
  using Handler = std::function<HttpResponse(const HttpRequest&, int refused)>;

  /// Throws if the address cannot be bound, or the certificate cannot be used.
  Listener(const ServerOptions& options, Handler handler);
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  /// Waits for the open connections to close.
  ~Listener();

  [[nodiscard]] int port() const;
  /// Stops accepting connections. Returns false if one is still open after `timeout`.
  bool stop(std::chrono::milliseconds timeout);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace skimdex::server
