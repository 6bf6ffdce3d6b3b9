#include "server/context.h"

#include "server/listener.h"
#include "tasks/parallel.h"

namespace skimdex::server {
namespace {

/// A caching server (--upstream) has more slots, since its requests mostly wait for the upstream server.
constexpr std::size_t kSlotsWithUpstream = 64;
constexpr std::size_t kMinSlots = 8;
/// Shared chunks are not charged to the scratch quota, so they are used only where the quota is far larger.
constexpr std::uint64_t kMinScratchToShare = 100 * cache::kMaxWarmBytes;
constexpr std::uint64_t kMaxFullBodies = 16;
/// Each trial time is well above what a cheap request of its kind takes. That of skims allows for starting ROOT.
constexpr std::chrono::milliseconds kQueryTrial{100};
constexpr std::chrono::seconds kTransferTrial{1};
constexpr std::chrono::seconds kSkimTrial{3};

std::size_t slots(const ServerOptions& options) {
  return std::max(options.upstream.empty() ? kMinSlots : kSlotsWithUpstream, 2 * tasks::thread_count({}));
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
      queries(slots(options), kMaxConnections, kQueryTrial),
      transfers(2 * slots(options), kMaxConnections, kTransferTrial),
      skims(options.max_skims, options.max_queued, kSkimTrial),
      bodies(kMaxFullBodies * options.max_body_bytes, "memory for requests"),
      scratch(options.max_scratch_bytes, "scratch disk", [this] { return kept_skims.drop_one(); }) {
  if (options.max_scratch_bytes >= kMinScratchToShare) resources->shared_chunks.emplace();
  tasks::WorkerPool first(run, &resources->workers);
  resources->workers.keep_up_to(options.max_skims * first.capacity());
  if (options.upstream.empty()) first.warm_up(first.capacity());
}

}  // namespace skimdex::server
