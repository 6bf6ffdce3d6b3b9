#include "net/web_file.h"

#include <charconv>
#include <sstream>

#include "base/environment.h"
#include "base/file.h"
#include "base/text.h"
#include "net/address.h"
#include "net/grid_credentials.h"
#include "net/retry.h"

namespace skimdex {
namespace {

constexpr std::string_view kTokenAdvice =
    "a token goes only to the redirector and to the hosts in SKIMDEX_TOKEN_HOSTS, such as '*.cern.ch'";

/// Whoever gets a token can use it, and a dataset may name any host.
bool may_get_token(const std::string& url) {
  const std::string_view server = server_of(url);
  if (!server.starts_with("https://") || server.find_first_of("@?#\\") != std::string_view::npos) return false;
  if (server_of(at_redirector("").value_or("://")) == server) return true;
  const std::string_view place = server.substr(std::string_view("https://").size());
  const std::string host = lower_case(place.substr(0, place.rfind(':')));
  std::istringstream patterns(lower_case(variable("SKIMDEX_TOKEN_HOSTS")));
  for (std::string pattern; std::getline(patterns, pattern, ',');) {
    if (glob_matches(std::string(trimmed(pattern)), host)) return true;
  }
  return false;
}

/// Connections stay open while the credentials stay the same.
std::shared_ptr<const Http> web_client(bool sends_token) {
  Http::Settings settings{.most_silence = storage_patience(), .follows_redirects = true};
  settings.trusted_file = variable("SKIMDEX_CA_FILE");
  settings.trusted_folder = grid_certificates();
  std::string key = settings.trusted_file + '\n' + settings.trusted_folder;
  if (const std::string token = sends_token ? grid_token() : ""; !token.empty()) {
    key += settings.headers.emplace_back("Authorization: Bearer " + token);
  } else if (const std::string proxy = grid_proxy(); !proxy.empty()) {
    key += read_file(settings.own_certificate = proxy);
  }
  static std::mutex mutex;
  static std::array<std::pair<std::string, std::shared_ptr<const Http>>, 2> clients;
  const std::scoped_lock lock(mutex);
  auto& client = clients[sends_token ? 1 : 0];
  if (client.first != key) client = {key, std::make_shared<const Http>(std::move(settings))};
  return client.second;
}

class WebFile final : public RemoteFile {
 public:
  explicit WebFile(std::string url) : url_(std::move(url)), http_(web_client(may_get_token(url_))) {
    const RangeAnswer start = get({0, kStampedBytes});
    set_stamp(start.file_bytes, start.bytes);
  }

  std::string read(EntryRange bytes) override {
    RangeAnswer answer = get(bytes);
    if (answer.file_bytes != stamp().size_bytes) fail(ErrorCode::kSourceChanged, "it changed while it was read");
    return std::move(answer.bytes);
  }

 private:
  [[nodiscard]] RangeAnswer get(EntryRange bytes) const {
    RangeAnswer answer;
    with_retries(server_of(url_), [&] {
      answer = get_range(*http_, url_, bytes);
      if (answer.is_read) return;
      const bool has_held_back = !may_get_token(url_) && !grid_token().empty();
      fail_for(answer.outcome, server_of(url_), "", has_held_back ? kTokenAdvice : kGridAdvice);
    });
    return answer;
  }

  std::string url_;
  std::shared_ptr<const Http> http_;
};

}  // namespace

std::unique_ptr<RemoteFile> open_web_file(const std::string& url) { return std::make_unique<WebFile>(url); }

void fail_for(const Http::Outcome& outcome, std::string_view server, std::string_view cause, std::string_view advice) {
  const long status = outcome.status;
  const std::string told =
      status == 0 ? outcome.text : fmt::format("status {}{}{}", status, cause.empty() ? "" : ", ", cause);
  // A server that refuses a client's certificate says so in a TLS alert.
  const auto mentions = [&](std::string_view word) { return told.find(word) != std::string::npos; };
  const bool is_alert = status == 0 && mentions(" alert ") && (mentions("certificate") || mentions("unknown ca"));
  if (status == 401 || status == 403 || is_alert) fail_denied(server, told, advice);
  if (status == 404 || status == 410) throw FileMissing();
  const bool is_passing = status == 0 || status == 408 || status == 429 || (status >= 500 && status != 501);
  if (outcome.is_hopeless || !is_passing) fail(ErrorCode::kFailed, "{} cannot be used: {}", server, told);
  const std::string message = fmt::format("{} cannot be reached: {}", server, told);
  if (outcome.is_unreachable || told.starts_with("nothing came")) throw ServerDown(message);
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

}  // namespace skimdex
