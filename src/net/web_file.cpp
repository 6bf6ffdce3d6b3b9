#include "net/web_file.h"

#include <charconv>
#include <sstream>

#include "base/environment.h"
#include "base/file.h"
#include "base/text.h"
#include "base/waiting.h"
#include "net/address.h"
#include "net/grid_credentials.h"
#include "net/retry.h"

namespace skimdex::net {
namespace {

constexpr std::string_view kTokenAdvice =
    "a token goes only to the redirector and to the hosts in SKIMDEX_TOKEN_HOSTS, such as '*.cern.ch'";
constexpr int kMaxRedirects = 16;

enum class Credentials : std::uint8_t { kNone, kProxy, kToken };

/// Only trusted hosts get the user's token, since whoever gets it can use it, and a dataset may name any host.
bool may_get_token(const std::string& url) {
  const std::string_view server = server_of(url);
  if (!server.starts_with("https://") || server.find_first_of("@?#\\") != std::string_view::npos) return false;
  if (server_of(at_redirector("").value_or("://")) == server) return true;
  const std::string_view authority = server.substr(std::string_view("https://").size());
  const std::string host = lower_case(authority.substr(0, authority.rfind(':')));
  std::istringstream patterns(lower_case(env_variable("SKIMDEX_TOKEN_HOSTS")));
  for (std::string pattern; std::getline(patterns, pattern, ',');) {
    if (glob_matches(std::string(trimmed(pattern)), host)) return true;
  }
  return false;
}

/// Returns a shared client, whose connections stay open while the credentials stay the same.
std::shared_ptr<const Http> web_client(Credentials credentials) {
  Http::Settings settings{storage_timeout()};
  settings.trusted_file = env_variable("SKIMDEX_CA_FILE");
  settings.trusted_folder = grid_certificates();
  std::string key =
      fmt::format("{}\n{}\n{}", settings.max_silence.count(), settings.trusted_file, settings.trusted_folder);
  if (credentials == Credentials::kToken) {
    key += settings.headers.emplace_back("Authorization: Bearer " + grid_token());
  } else if (const std::string proxy = credentials == Credentials::kProxy ? grid_proxy() : ""; !proxy.empty()) {
    key += read_file(settings.client_certificate = proxy);
  }
  struct Clients {
    std::mutex mutex;
    std::map<Credentials, std::pair<std::string, std::shared_ptr<const Http>>> known;
  };
  static const PerProcess<Clients> kClients;
  Clients& clients = kClients.get();
  const std::scoped_lock lock(clients.mutex);
  auto& client = clients.known[credentials];
  if (client.first != key) client = {key, std::make_shared<const Http>(std::move(settings))};
  return client.second;
}

bool gets_token(const std::string& url) { return may_get_token(url) && !grid_token().empty(); }

/// Returns whether the server answers at all, with any status.
bool web_server_answers(const std::string& server) {
  const Http::Outcome outcome = web_client(Credentials::kNone)->request({server + "/", "OPTIONS"}, [](auto) {});
  return !outcome.is_unreachable && !outcome.is_stalled;
}

/// A URL, and a client with the credentials that its server may see.
struct RequestTarget {
  std::string url;
  std::shared_ptr<const Http> http;
};

/// The server in the URL (the door, in dCache's terms) may redirect to a data server (a pool) that holds the file.
/// Reads then go straight to the pool, for as long as that works.
class WebFile final : public RemoteFile {
 public:
  explicit WebFile(const std::string& url)
      : without_token_(gets_token(url) ? Credentials::kNone : Credentials::kProxy), door_(target_at(url)) {
    const RangeAnswer start = get({0, kStampedBytes});
    set_stamp(start.file_bytes, start.bytes);
  }

  std::string read(EntryRange bytes) override {
    RangeAnswer answer = get(bytes);
    if (answer.file_bytes != stamp().size_bytes) fail(ErrorCode::kSourceChanged, "it changed while it was read");
    return std::move(answer.bytes);
  }

 private:
  [[nodiscard]] RequestTarget target_at(const std::string& url) const {
    return {url, web_client(gets_token(url) ? Credentials::kToken : without_token_)};
  }

  RangeAnswer get(EntryRange bytes) {
    RangeAnswer answer;
    // A pool's URL is often signed and expires, so no failure there says anything about the file.
    if (pool_) answer = get_range(*pool_->http, pool_->url, bytes);
    if (answer.is_read) return answer;
    pool_.reset();
    pause_for(std::min(answer.outcome.retry_after, longest_storage_wait()));
    with_retries(server_of(door_.url), [&] { answer = get_through_door(bytes); });
    return answer;
  }

  RangeAnswer get_through_door(EntryRange bytes) {
    RequestTarget target = door_;
    for (int redirects = 0; redirects <= kMaxRedirects; ++redirects) {
      RangeAnswer answer = get_range(*target.http, target.url, bytes);
      if (answer.is_read) {
        if (redirects > 0) pool_ = std::move(target);
        return answer;
      }
      if (answer.outcome.location.empty()) {
        const bool withheld_token = !may_get_token(target.url) && !grid_token().empty();
        fail_for(answer.outcome, server_of(target.url), "", withheld_token ? kTokenAdvice : kGridAdvice);
      }
      if (!is_url(answer.outcome.location))
        fail(ErrorCode::kFailed, "{} cannot be used: it redirects to no http(s) address", server_of(target.url));
      require_not_given_up(server_of(answer.outcome.location));
      pause_for(std::min(answer.outcome.retry_after, longest_storage_wait()));
      target = target_at(answer.outcome.location);
    }
    fail(ErrorCode::kFailed, "{} cannot be used: it redirects more than {} times", server_of(door_.url), kMaxRedirects);
  }

  /// Hosts that get no token get these. If the door took a token, its pools need no proxy, and an expired one fails.
  Credentials without_token_;
  RequestTarget door_;
  std::optional<RequestTarget> pool_;
};

}  // namespace

std::unique_ptr<RemoteFile> open_web_file(const std::string& url) { return std::make_unique<WebFile>(url); }

void fail_for(const Http::Outcome& outcome, std::string_view server, std::string_view cause, std::string_view advice) {
  const long status = outcome.status;
  const std::string description =
      status == 0 ? outcome.text : fmt::format("status {}{}{}", status, cause.empty() ? "" : ", ", cause);
  // A server that refuses a client's certificate says so in a TLS alert.
  const auto mentions = [&](std::string_view word) { return description.find(word) != std::string::npos; };
  const bool is_alert = status == 0 && mentions(" alert ") && (mentions("certificate") || mentions("unknown ca"));
  if (status == 401 || status == 403 || is_alert) fail_denied(server, description, advice);
  if (status == 404 || status == 410) throw FileMissing();
  const bool is_transient = status == 0 || status == 408 || status == 429 || (status >= 500 && status != 501);
  if (outcome.is_permanent_failure || !is_transient)
    fail(ErrorCode::kFailed, "{} cannot be used: {}", server, description);
  const std::string message = fmt::format("{} cannot be reached: {}", server, description);
  if (outcome.is_unreachable) throw ServerDown(server, message);
  if (outcome.is_stalled) throw ServerDown(server, message, std::bind_front(web_server_answers, std::string(server)));
  if (const std::chrono::seconds pause = outcome.retry_after; pause.count() > 0)
    throw ServerBusy(fmt::format("{}, and it asks to wait {} s", message, pause.count()), pause);
  throw Error(ErrorCode::kUnreachable, message);
}

RangeAnswer get_range(const Http& http, const std::string& url, EntryRange bytes) {
  const auto refuse = [&] {
    fail(ErrorCode::kUnsupported, "{} does not send the parts of a file that are asked for", server_of(url));
  };
  RangeAnswer answer;
  const auto take = [&](std::string_view part) {
    if (answer.bytes.append(part).size() > bytes.end - bytes.begin) refuse();
  };
  answer.outcome = http.request({url, "GET", {fmt::format("Range: bytes={}-{}", bytes.begin, bytes.end - 1)}}, take);
  const long status = answer.outcome.status;
  if (status == 206) {
    const std::string& range = answer.outcome.headers["content-range"];
    std::from_chars(range.data() + (range.rfind('/') + 1), range.data() + range.size(), answer.file_bytes);
    const std::uint64_t end = std::min(bytes.end, answer.file_bytes);
    if (range != fmt::format("bytes {}-{}/{}", bytes.begin, end - 1, answer.file_bytes)) refuse();
    if (answer.bytes.size() != end - bytes.begin) return {{.text = "the answer was cut short"}};
  } else if (status == 200) {
    if (bytes.begin != 0) refuse();
    answer.file_bytes = answer.bytes.size();
  } else if (status != 416) {
    return answer;
  }
  answer.is_read = true;
  return answer;
}

}  // namespace skimdex::net
