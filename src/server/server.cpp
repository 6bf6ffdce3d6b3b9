// A server's start and stop.
#include "server/server.h"

#include <netdb.h>
#include <sys/resource.h>

#include "base/report.h"
#include "base/text.h"
#include "cache/cache.h"
#include "client/client.h"
#include "server/listener.h"
#include "server/service.h"
#include "sources/sources.h"

namespace skimdex::server {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kTick{100};
constexpr int kTicksBetweenSweeps = 100;
/// At shutdown, requests get kGrace to finish, and then connections get kLastGrace to close.
constexpr std::chrono::seconds kGrace{5};
constexpr std::chrono::seconds kLastGrace{2};

bool is_loopback(const std::string& host) {
  addrinfo* found = nullptr;
  if (const int error = ::getaddrinfo(host.c_str(), nullptr, nullptr, &found); error != 0)
    fail(ErrorCode::kBadRequest, "--host {}: {}", host, ::gai_strerror(error));
  const std::unique_ptr<addrinfo, decltype(&::freeaddrinfo)> owner(found, ::freeaddrinfo);
  for (; found != nullptr; found = found->ai_next) {
    const bool is_inside =
        found->ai_family == AF_INET6
            ? IN6_IS_ADDR_LOOPBACK(&reinterpret_cast<sockaddr_in6*>(found->ai_addr)->sin6_addr)
            : ntohl(reinterpret_cast<sockaddr_in*>(found->ai_addr)->sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
    if (!is_inside) return false;
  }
  return true;
}

void check(const ServerOptions& options, const RunOptions& run) {
  std::error_code ignored;
  if (options.folder.empty() == options.upstream.empty())
    fail(ErrorCode::kBadRequest, "name a FOLDER of datasets, or an --upstream server");
  if (options.folder.empty() && !net::is_url(options.upstream))
    fail(ErrorCode::kBadRequest, "--upstream takes http(s)://HOST:PORT, and not {}", options.upstream);
  if (options.upstream.empty() && !fs::is_directory(options.folder, ignored))
    fail(ErrorCode::kBadRequest, "there is no folder {}", options.folder);
  if (options.upstream.empty() && sources::find_stamp(options.folder + "/" + tag_index::manifest_path(1)))
    fail(ErrorCode::kBadRequest, "{} is a dataset; serve the folder that holds it", options.folder);
  // A wrong SKIMDEX_CACHE_SIZE shows now, and not in each request.
  cache::Cache(run).limit_bytes();
  if (is_loopback(options.host) || options.is_public) return;
  if (options.tokens.empty()) {
    fail(ErrorCode::kBadRequest,
         "other machines could reach {}. Admit known users with --tokens FILE, or anybody with --public", options.host);
  }
  if (options.certificate.empty()) notify(run, "warning: without --tls-cert, tokens cross the network in the clear");
}

void allow_many_connections() {
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = std::max(files.rlim_cur, std::min<rlim_t>(files.rlim_max, 4 * kMaxConnections));
  ::setrlimit(RLIMIT_NOFILE, &files);
}

}  // namespace

void serve(const ServerOptions& options, const RunOptions& run, MakeExtension make_extension) {
  check(options, run);
  allow_many_connections();
  std::optional<ScratchFolder> scratch(fs::temp_directory_path());
  ::setenv("TMPDIR", scratch->path().c_str(), 1);
  Service service(options, run, make_extension);
  Context& context = service.context();
  const std::string subject =
      options.upstream.empty()
          ? fmt::format("{} of {}", counted(context.datasets.names(run).size(), "dataset"), options.folder)
          : options.upstream;
  Listener listener(options, [&](const HttpRequest& request, int refused) { return service.handle(request, refused); });
  const std::string host = options.host.find(':') == std::string::npos ? options.host : "[" + options.host + "]";
  service.log(fmt::format("serving {} at {}://{}:{}", subject, options.certificate.empty() ? "http" : "https", host,
                          listener.port()));

  for (int tick = 0; run.cancel == nullptr || !*run.cancel; tick = (tick + 1) % kTicksBetweenSweeps) {
    std::this_thread::sleep_for(kTick);
    if (tick > 0) continue;
    context.datasets.close_idle();
    context.kept_skims.drop_idle();
  }
  service.drain();
  for (const Clock::time_point end = Clock::now() + kGrace; context.metrics.open_requests() > 0 && Clock::now() < end;)
    std::this_thread::sleep_for(kTick);
  context.is_stopping = true;
  const bool has_closed = listener.stop(kLastGrace);
  service.log("stopped");
  if (has_closed) return;
  // A stalled client's thread still uses the service, so the process exits without running destructors.
  scratch.reset();
  std::_Exit(0);
}

}  // namespace skimdex::server
