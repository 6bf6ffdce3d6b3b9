#include "server/context.h"

#include "server/listener.h"
#include "tasks/parallel.h"

namespace skimdex::server {
namespace {

/// A site's requests mostly wait for the upstream server.
constexpr std::size_t kPlacesAtSite = 64;
constexpr std::size_t kMinPlaces = 8;
/// Shared chunks are not counted, and so must be small beside the limit.
constexpr std::uint64_t kMinScratchToShare = 100 * cache::kMaxWarmBytes;
constexpr std::uint64_t kLargestBodiesAtOnce = 16;
/// Each is well above what a cheap request of its kind takes. A skim's allows for starting ROOT.
constexpr std::chrono::milliseconds kQueryTrial{100};
constexpr std::chrono::seconds kTransferTrial{1};
constexpr std::chrono::seconds kSkimTrial{3};

std::size_t places(const ServerOptions& options) {
  return std::max(options.upstream.empty() ? kMinPlaces : kPlacesAtSite, 2 * tasks::thread_count({}));
}

}  // namespace

Context::Context(const ServerOptions& server_options, const RunOptions& given)
    : options(server_options),
      run{.threads = given.threads,
          .cancel = &is_stopping,
          .cache = given.cache,
          .libraries = given.libraries,
          .scheduler = given.scheduler},
      datasets(options),
      queries(places(options), kMaxConnections, kQueryTrial),
      transfers(2 * places(options), kMaxConnections, kTransferTrial),
      skims(options.max_skims, options.max_queued, kSkimTrial),
      bodies(kLargestBodiesAtOnce * options.max_body_bytes, "memory for requests"),
      scratch(options.max_scratch_bytes, "scratch disk", [this] { return kept_skims.drop_one(); }) {
  if (options.max_scratch_bytes >= kMinScratchToShare) resources->shared_chunks.emplace();
  tasks::WorkerPool first(run, &resources->workers);
  resources->workers.keep_up_to(options.max_skims * first.capacity());
  if (options.upstream.empty()) first.warm_up(first.capacity());
}

}  // namespace skimdex::server
