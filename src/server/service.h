#pragma once

#include "server/extension.h"

namespace skimdex::server {

/// Admits a request, hands it to its route, and logs it. Thread-safe.
class Service {
 public:
  /// `run.on_notice` gets the log. The options must outlive this object.
  Service(const ServerOptions& options, const RunOptions& run, MakeExtension make_extension);

  Context& context() { return context_; }
  /// See Listener::Handler.
  HttpResponse handle(const HttpRequest& request, int refused);
  /// Refuses all new requests with the status 503, so that clients retry or go elsewhere.
  void drain() { is_draining_ = true; }
  void log(std::string_view line);

 private:
  struct RequestState;

  HttpResponse dispatch(const HttpRequest& request, RequestState& state);
  /// Returns the user's name, which is empty where there are no tokens.
  std::string admit(const HttpRequest& request);
  std::string read_body(const HttpRequest& request, Quota::Share& share) const;

  const RunOptions& run_;
  /// This mutex must outlive the extension, whose threads log.
  std::mutex log_mutex_;
  std::optional<TokenFile> tokens_;
  Context context_;
  std::unique_ptr<Extension> extension_;
  std::vector<Route> routes_ = core_routes();
  std::atomic<bool> is_draining_ = false;
};

}  // namespace skimdex::server
