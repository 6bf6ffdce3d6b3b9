#include "client/client.h"

#include <nlohmann/json.hpp>
#include <set>

#include "base/environment.h"
#include "base/report.h"
#include "base/waiting.h"

namespace skimdex::client {
namespace {

using std::chrono::milliseconds;
using Clock = std::chrono::steady_clock;

constexpr milliseconds kFirstPause{50};
constexpr milliseconds kLongestPause{4000};
/// A busy server sends a record each second, so a silence of this length already suggests a failure.
constexpr std::chrono::seconds kMinSilence{3};
constexpr std::chrono::seconds kSiteTimeoutIfDown{3};
/// These limit the tries for a server that has never answered, since its address is probably wrong.
constexpr int kTriesToConnect = 3;
constexpr int kTriesOfFirstCall = 6;

/// Parses an error response. Returns nullopt if the response does not come from skimdex.
std::optional<Fault> fault_in(const net::Http::Outcome& outcome) {
  const auto body = nlohmann::json::parse(outcome.text, nullptr, false);
  const auto has_text = [&](const char* key) { return body.contains(key) && body[key].is_string(); };
  if (outcome.status == 0 || !has_text("code") || !has_text("message")) return std::nullopt;
  return Fault{static_cast<std::uint32_t>(outcome.status), body["code"], body["message"]};
}

/// Returns whether a failed first request suggests a server other than skimdex. A grid server may want certificates
/// that this client does not use, whereas a status such as 502 may come from a proxy whose skimdex is down.
bool may_be_other_server(const net::Http::Outcome& outcome) {
  if (outcome.status == 0) return outcome.is_permanent_failure || outcome.text.find(" alert ") != std::string::npos;
  return outcome.status < 500 || outcome.status == 501;
}

net::Http::Settings http_settings(std::chrono::seconds timeout) {
  net::Http::Settings settings{std::max(kMinSilence, timeout / 4)};
  settings.trusted_file = env_variable("SKIMDEX_CA_FILE");
  if (const std::string token = env_credential("SKIMDEX_TOKEN"); !token.empty())
    settings.headers.push_back("Authorization: Bearer " + token);
  return settings;
}

}  // namespace

Client::Client(std::string server, Role role)
    : server_(std::move(server)),
      timeout_(env_number("SKIMDEX_SERVER_TIMEOUT", 60, 1'000'000)),
      timeout_if_down_(role == Role::kSite ? std::min(timeout_, kSiteTimeoutIfDown) : timeout_),
      http_(http_settings(timeout_if_down_)) {
  while (server_.ends_with('/')) server_.pop_back();
}

void Client::send_with_retries(const std::function<net::Http::Outcome(bool&)>& attempt, const RunOptions& run) const {
  const ScopedWaitCallback cancellable(run);
  Clock::time_point first_failure;
  bool is_under_way = false;
  bool has_notified = false;
  for (int failures = 0;; ++failures) {
    bool has_advanced = false;
    net::Http::Outcome outcome;
    std::optional<Fault> fault;
    try {
      outcome = attempt(has_advanced);
      if (outcome.status == 200) return has_answered_.store(true);
      fault = fault_in(outcome);
    } catch (const Refusal& refusal) {
      fault = refusal.fault();
    }
    if (fault) has_answered_ = true;
    // A site's cache forwards this error to its own client, whose token is not at fault, so the status becomes 502.
    if (fault && (fault->status == 401 || fault->status == 403))
      refuse(502, "upstream", "{}: {}", server_, fault->message);
    if (fault && !fault->is_transient()) throw Refusal(*fault);
    const bool is_foreign = !fault && outcome.status != 0;
    const std::string cause = fault        ? fault->message
                              : is_foreign ? fmt::format("status {}, and no answer of skimdex", outcome.status)
                                           : outcome.text;
    if (has_advanced) failures = 0;
    if (failures == 0) first_failure = Clock::now();
    is_under_way |= has_advanced;
    const Clock::time_point deadline = first_failure + (fault || is_under_way ? timeout_ : timeout_if_down_);
    const bool is_other_server = !has_answered_ && may_be_other_server(outcome);
    const int max_tries = has_answered_                               ? INT_MAX
                          : outcome.is_unreachable || is_other_server ? kTriesToConnect
                                                                      : kTriesOfFirstCall;
    if (outcome.is_permanent_failure || failures + 1 >= max_tries || Clock::now() >= deadline) {
      const Fault last{502, "upstream", fmt::format("cannot use {}: {}", server_, cause)};
      is_other_server ? throw ForeignServer(last) : throw Refusal(last);
    }
    if (has_answered_ && !std::exchange(has_notified, true)) notify(run, "{}: {}; trying again", server_, cause);
    const milliseconds pause = std::min(kLongestPause, kFirstPause * (1 << std::min(failures, 10)));
    pause_with_jitter(std::max<milliseconds>(pause, std::min(outcome.retry_after, timeout_)));
  }
}

std::string Client::get(const std::string& path, const RunOptions& run) const {
  std::string body;
  const auto attempt = [&](bool& /*has_advanced*/) {
    body.clear();
    return http_.request({server_ + path}, [&](std::string_view bytes) { body += bytes; });
  };
  send_with_retries(attempt, run);
  return body;
}

net::RangeAnswer Client::get_part(const std::string& path, EntryRange bytes) const {
  net::RangeAnswer answer;
  const auto attempt = [&](bool& /*has_advanced*/) {
    answer = net::get_range(http_, server_ + path, bytes);
    return answer.is_read ? net::Http::Outcome{200} : answer.outcome;
  };
  send_with_retries(attempt, {});
  return answer;
}

std::vector<std::string> Client::names_of(const std::string& kind, const RunOptions& run) const {
  try {
    return nlohmann::json::parse(get("/api/v1/" + kind, run)).at(kind).get<std::vector<std::string>>();
  } catch (const nlohmann::json::exception&) {
    refuse(502, "upstream", "cannot use {}: its answer is no list of {}", server_, kind);
  }
}

void Client::call(const std::string& dataset, std::string_view route, const std::function<std::string()>& request,
                  const std::function<void(std::string_view)>& on_data, const RunOptions& run) const {
  const std::string url = fmt::format("{}/api/v1/datasets/{}/{}", server_, net::url_encoded(dataset), route);
  std::set<std::string, std::less<>> notices;
  // A Refusal that `on_data` throws is kept here, so that it is not mistaken for the server's.
  std::exception_ptr callers_error;
  const auto attempt = [&](bool& has_advanced) {
    std::uint64_t records = 0;
    bool is_whole = false;
    const RecordParser::Visitor take = [&](RecordKind kind, std::string_view payload) {
      has_answered_ = true;
      if (kind == RecordKind::kData) {
        ++records;
        has_advanced = true;
        try {
          on_data(payload);
        } catch (const Refusal&) {
          callers_error = std::current_exception();
          fail(ErrorCode::kCancelled, "interrupted");
        }
      } else if (kind == RecordKind::kNotice) {
        if (notices.emplace(payload).second) notify(run, "{}", payload);
      } else if (kind == RecordKind::kProgress) {
        const auto progress = decode<ProgressRecord>(payload);
        if (!progress.stage.empty()) report_progress(run, progress.stage, progress.done, progress.total);
      } else if (kind == RecordKind::kFailure) {
        throw Refusal(decode<Fault>(payload));
      } else if (kind == RecordKind::kEnd) {
        if (decode<std::uint64_t>(payload) != records) fail(ErrorCode::kDamaged, "{} lost part of an answer", server_);
        is_whole = true;
      }
    };
    RecordParser parser(INT32_MAX);
    const std::string body = std::string(kCallMagic) + encode_wire_record(RecordKind::kData, request(), false);
    const net::Http::Outcome outcome =
        http_.request({url, "POST", {fmt::format("Content-Type: {}", kCallContentType)}, body},
                      [&](std::string_view bytes) { parser.add(bytes, take); });
    if (is_whole) return net::Http::Outcome{200};
    return outcome.status == 200 ? net::Http::Outcome{.text = "the answer was cut short"} : outcome;
  };
  try {
    send_with_retries(attempt, run);
  } catch (const Error&) {
    callers_error ? std::rethrow_exception(callers_error) : throw;
  }
}

}  // namespace skimdex::client
