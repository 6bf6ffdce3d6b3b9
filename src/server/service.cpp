#include "server/service.h"

#include <fmt/chrono.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <charconv>

#include "base/report.h"
#include "base/text.h"
#include "client/wire.h"
#include "server/local_user.h"

namespace skimdex::server {
namespace {

/// A version never changes, but a dataset that is deleted and made again has the same numbers. So a proxy asks again
/// each minute, which costs no evaluation. Under `no-cache` it asks each time, and the server then checks the token
/// too.
constexpr const char* kKeptByProxies = "public, max-age=0, s-maxage=60";
constexpr std::size_t kMaxLoggedBytes = 500;
/// Bodies up to this size bypass the quota, so large ones cannot block them. The connection limit bounds their total.
constexpr std::size_t kMaxUnchargedBodyBytes = 16 << 10;

std::vector<std::string_view> path_segments(std::string_view path) {
  std::vector<std::string_view> segments;
  for (std::size_t begin = 0, end = 0; begin < path.size(); begin = end + 1) {
    end = std::min(path.find('/', begin), path.size());
    if (end > begin) segments.push_back(path.substr(begin, end - begin));
  }
  return segments;
}

/// Returns the route that matches `path` and fills `path_parameters`, or returns null.
const Route* find_route(std::span<const Route> routes, std::string_view path,
                        std::map<std::string, std::string>& path_parameters) {
  const std::vector<std::string_view> segments = path_segments(path);
  const auto fits = [&](std::string_view pattern, std::string_view segment) {
    if (pattern.starts_with('{')) path_parameters[std::string(pattern.substr(1, pattern.size() - 2))] = segment;
    return pattern.starts_with('{') || pattern == segment;
  };
  for (const Route& route : routes) {
    path_parameters.clear();
    const std::vector<std::string_view> pattern = path_segments(route.path);
    std::vector<std::string_view> own = segments;
    if (route.path.ends_with("{path}") && own.size() >= pattern.size()) {
      own.resize(pattern.size());
      own.back() = {own.back().begin(), path.end()};
    }
    if (std::ranges::equal(pattern, own, fits)) return &route;
  }
  return nullptr;
}

std::string allowed_methods(const Route& route) { return fmt::format("{}", fmt::join(route.method_names(), ", ")); }

/// Returns whether a Host header names this machine. The check stops web pages that use DNS rebinding.
bool is_local_host_header(const std::string& header, const std::string& bound) {
  const std::string host =
      lower_case(header.starts_with('[') ? header.substr(1, header.find(']') - 1) : header.substr(0, header.find(':')));
  const bool is_loopback = host.starts_with("127.") && host.find_first_not_of("0123456789.") == std::string::npos;
  return host.empty() || host == "localhost" || host == "::1" || is_loopback || host == lower_case(bound);
}

/// Admits only the user who started the server, since it reads files with rights that other users may not have.
void require_owner(const HttpRequest& request, const std::string& bound) {
  if (!is_local_host_header(request.header("host"), bound))
    client::refuse(403, "forbidden", "without --tokens or --public, this server answers only to localhost");
  const std::optional<uid_t> user = local_user_at(request.client, request.server);
  if (user == ::geteuid()) return;
  client::refuse(403, "forbidden",
                 "without --tokens or --public, this server answers only to the user who started it{}",
                 user ? "" : ", and the system does not tell who is asking");
}

client::Fault fault_of_invalid(int status) {
  const auto number = static_cast<std::uint32_t>(status);
  if (status == 414) return {number, "too_large", "the URL is too long; send the parameters by POST"};
  if (status == 416) return {number, "range", "the Range header is not valid"};
  return {number, "bad_request", "the request is not valid HTTP, or its headers are too large"};
}

HttpResponse response_of(const client::Fault& fault, const Route* route) {
  HttpResponse response{static_cast<int>(fault.status), kJson};
  response.body = fmt::format("{{\"code\":{},\"message\":{}}}\n", json_quoted(fault.code), json_quoted(fault.message));
  if (fault.status == 401) response.headers.emplace_back("WWW-Authenticate", "Bearer");
  if (fault.status == 405 && route != nullptr) response.headers.emplace_back("Allow", allowed_methods(*route));
  if (fault.status == 429 || fault.status == 503) response.headers.emplace_back("Retry-After", "1");
  return response;
}

}  // namespace

/// The state of one request, which lives until its response has been sent.
struct Service::RequestState {
  explicit RequestState(Quota& bodies) : body_share(bodies) {}

  std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
  Quota::Share body_share;
  const Route* route = nullptr;
  std::string user;
  std::string failure;
};

Service::Service(const ServerOptions& options, const RunOptions& run, MakeExtension make_extension)
    : run_(run), context_(options, run) {
  if (!options.tokens.empty()) tokens_.emplace(options.tokens);
  if (make_extension != nullptr) {
    extension_ =
        make_extension({context_, tokens_ ? &*tokens_ : nullptr, [this](const std::string& line) { log(line); }});
    std::ranges::move(extension_->routes(), std::back_inserter(routes_));
  }
  context_.routes = routes_;
}

void Service::log(std::string_view line) {
  const std::scoped_lock lock(log_mutex_);
  notify(run_, "{}", line);
}

std::string Service::admit(const HttpRequest& request) {
  if (!tokens_) {
    if (!context_.options.is_public) require_owner(request, context_.options.host);
    return {};
  }
  constexpr std::string_view kScheme = "bearer ";
  const std::string header = request.header("authorization");
  if (!lower_case(header).starts_with(kScheme))
    client::refuse(401, "unauthorized", "this server needs a token; skimdex takes it from SKIMDEX_TOKEN");
  std::optional<std::string> user;
  try {
    user = tokens_->user_of(trimmed(std::string_view(header).substr(kScheme.size())));
  } catch (const Error& error) {
    log(error.what());
    client::refuse(503, "no_tokens", "the server cannot read its tokens");
  }
  if (!user) client::refuse(401, "unauthorized", "the token is not known, or has been revoked");
  return *user;
}

std::string Service::read_body(const HttpRequest& request, Quota::Share& share) const {
  const auto require_small = [limit = context_.options.max_body_bytes](std::uint64_t size) {
    if (size > limit)
      client::refuse(413, "too_large", "the request has {} bytes or more, and the server's limit is {}", size, limit);
  };
  const std::string length = request.header("content-length");
  std::uint64_t declared = 0;
  std::from_chars(length.data(), length.data() + length.size(), declared);
  require_small(declared);
  std::string body;
  request.read_body([&](std::string_view bytes) {
    require_small(body.size() + bytes.size());
    if (body.append(bytes).size() > kMaxUnchargedBodyBytes) share.resize(body.size());
  });
  return body;
}

HttpResponse Service::dispatch(const HttpRequest& request, RequestState& state) {
  std::map<std::string, std::string> path_parameters;
  state.route = find_route(routes_, request.path, path_parameters);
  if (is_draining_) client::refuse(503, "stopping", "the server is stopping");
  if (state.route == nullptr || state.route->needs_token) state.user = admit(request);
  if (state.route == nullptr) {
    client::refuse(404, "not_found",
                   "there is no such route; /api/v1/openapi.json lists them. skimdex itself takes /NAME for a dataset");
  }
  const Route& route = *state.route;
  if (std::ranges::count(route.method_names(), request.method) == 0)
    client::refuse(405, "method", "this route takes {}", allowed_methods(route));
  Exchange exchange{{}, context_, request, route, state.user, std::move(path_parameters)};
  std::string body = read_body(request, state.body_share);
  if (route.body_type != nullptr) exchange.body = std::exchange(body, {});
  exchange.take_arguments(body);
  HttpResponse response = route.handle(exchange);
  if (route.is_fixed_by_version && request.method != "POST") {
    const bool is_open_to_all = context_.options.is_public && !tokens_;
    response.headers.emplace_back("Cache-Control", is_open_to_all && exchange.choice().version != 0 ? kKeptByProxies
                                                   : is_open_to_all || tokens_ ? "public, no-cache"
                                                                               : "private, no-cache");
  }
  return response;
}

HttpResponse Service::handle(const HttpRequest& request, int refused) {
  context_.metrics.note_start();
  const auto state = std::make_shared<RequestState>(context_.bodies);
  HttpResponse response;
  try {
    response = refused != 0 ? response_of(fault_of_invalid(refused), nullptr) : dispatch(request, *state);
  } catch (const std::exception& error) {
    response = response_of(client::Fault::of(error), state->route);
    state->failure = error.what();
  }
  response.headers.emplace_back("X-Content-Type-Options", "nosniff");
  const std::string asked = json_quoted((request.method + " " + request.target).substr(0, kMaxLoggedBytes));
  response.on_sent = [this, state, asked, peer = request.client.host, status = response.status](
                         std::uint64_t bytes, const std::string& cut_short) {
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - state->start;
    const std::string& failure = state->failure.empty() ? cut_short : state->failure;
    log(fmt::format("{:%FT%TZ} {} {} {} {} {} {:.1f}ms{}{}",
                    std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now()), peer,
                    state->user.empty() ? "-" : state->user, asked, status, bytes, 1000 * time.count(),
                    failure.empty() ? "" : " ",
                    failure.empty() ? "" : json_quoted(failure.substr(0, kMaxLoggedBytes))));
    context_.metrics.note_end(state->route != nullptr ? state->route->name : "none", status, bytes, time.count());
  };
  return response;
}

}  // namespace skimdex::server
