#pragma once

#include "server/download_tickets.h"
#include "server/metrics.h"
#include "server/served_datasets.h"
#include "server/shared_jobs.h"

namespace skimdex::server {

struct Route;

/// The state that all requests of a server share. None of it outlives the process, or changes an answer.
struct Context {
  Context(const ServerOptions& options, const RunOptions& run);

  const ServerOptions& options;
  /// The options that each request starts from. They have no callbacks, and are cancelled when the server stops.
  RunOptions run;
  std::atomic<bool> is_stopping = false;
  std::shared_ptr<execute::Resources> resources = std::make_shared<execute::Resources>();
  ServedDatasets datasets;
  /// Work starts in `queries` or `transfers`, and moves to `skims` when it needs a worker. So cuts on tags wait neither
  /// for transfers nor for files.
  Gate queries;
  Gate transfers;
  Gate skims;
  Quota bodies;
  Quota scratch;
  KeptSkims kept_skims;
  SharedJobs shared_jobs;
  DownloadTickets tickets;
  Metrics metrics;
  /// The core's routes, followed by the extension's.
  std::span<const Route> routes;
};

}  // namespace skimdex::server
