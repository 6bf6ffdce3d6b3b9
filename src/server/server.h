#pragma once

#include <memory>

#include "skimdex/run_options.h"

namespace skimdex::server {

/// docs/server.md explains each option.
struct ServerOptions {
  /// Exactly one of `folder` and `upstream` must be set.
  std::string folder;
  std::string upstream;

  std::string host = "127.0.0.1";
  unsigned port = 8642;
  std::string tokens;
  bool is_public = false;
  std::string certificate;
  std::string key;

  std::string rules;
  std::vector<std::string> webhook_hosts;
  std::string mqtt;

  unsigned max_skims = 4;
  unsigned max_queued = 64;
  unsigned max_connections_per_address = 1024;
  std::uint64_t max_body_bytes = 16'000'000;
  std::uint64_t max_scratch_bytes = 20'000'000'000;
};

class Extension;
struct ExtensionHost;
using MakeExtension = std::unique_ptr<Extension> (*)(const ExtensionHost&);

/// Serves until `run.cancel` turns true. `run.on_notice` gets the log. It changes TMPDIR, so the process must have no
/// other threads yet. `make_extension` may be null.
void serve(const ServerOptions& options, const RunOptions& run, MakeExtension make_extension);

}  // namespace skimdex::server
