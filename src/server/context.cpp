#include "server/context.h"

#include "server/listener.h"
#include "tasks/parallel.h"

namespace skimdex {
namespace {

/// A site's requests mostly wait for the upstream server.
constexpr std::size_t kPlacesAtSite = 64;
constexpr std::size_t kLeastPlaces = 8;
/// Shared chunks are not counted, and so must be small beside the limit.
constexpr std::uint64_t kLeastScratchToShare = 100 * kMostWarmBytes;
constexpr std::uint64_t kLargestBodiesAtOnce = 16;
/// Each is well above what a cheap request of its kind takes. A skim's allows for starting ROOT.
constexpr std::chrono::milliseconds kQueryTrial{100};
constexpr std::chrono::seconds kTransferTrial{1};
constexpr std::chrono::seconds kSkimTrial{3};

std::size_t places(const ServerOptions& options) {
  return std::max(options.upstream.empty() ? kLeastPlaces : kPlacesAtSite, 2 * thread_count({}));
}

}  // namespace

Context::Context(const ServerOptions& server_options, const RunOptions& given)
    : options(server_options),
      run{.threads = given.threads, .cancel = &is_stopping, .cache = given.cache, .libraries = given.libraries},
      datasets(options),
      queries(places(options), kMostConnections, kQueryTrial),
      transfers(2 * places(options), kMostConnections, kTransferTrial),
      skims(options.most_skims, options.most_queued, kSkimTrial),
      bodies(kLargestBodiesAtOnce * options.most_body_bytes, "memory for requests"),
      scratch(options.most_scratch_bytes, "scratch disk", [this] { return kept_skims.drop_one(); }) {
  if (options.most_scratch_bytes >= kLeastScratchToShare) resources->shared_chunks.emplace();
  WorkerPool first(run, &resources->workers);
  resources->workers.keep_up_to(options.most_skims * first.capacity());
  if (options.upstream.empty()) first.warm_up(first.capacity());
}

}  // namespace skimdex
