#include "net/http.h"

#include <curl/curl.h>

#include <algorithm>
#include <memory>

#include "base/library.h"
#include "base/text.h"
#include "base/waiting.h"

namespace skimdex {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t kMostErrorBytes = 1 << 20;
constexpr long kReceiveBufferBytes = 256 << 10;

/// With what it needs, it would double the time of a count on a local dataset.
struct Curl {
  void* library = load_on_first_use("libcurl.so.4");
  SKIMDEX_LOADED(curl_, global_init);
  SKIMDEX_LOADED(curl_, easy_init);
  SKIMDEX_LOADED(curl_, easy_cleanup);
  SKIMDEX_LOADED(curl_, easy_reset);
  SKIMDEX_LOADED(curl_, easy_setopt);
  SKIMDEX_LOADED(curl_, easy_perform);
  SKIMDEX_LOADED(curl_, easy_getinfo);
  SKIMDEX_LOADED(curl_, easy_strerror);
  SKIMDEX_LOADED(curl_, easy_escape);
  SKIMDEX_LOADED(curl_, easy_unescape);
  SKIMDEX_LOADED(curl_, slist_append);
  SKIMDEX_LOADED(curl_, slist_free_all);
  SKIMDEX_LOADED(curl_, getdate);
  SKIMDEX_LOADED(curl_, free);
  CURLcode start = global_init(CURL_GLOBAL_DEFAULT);
};

const Curl& curl() {
  static const Curl kFunctions;
  return kFunctions;
}

using CurlText = std::unique_ptr<char, decltype(&curl_free)>;

/// What libcurl's callbacks share.
struct Exchange {
  CURL* handle;
  const Http::BodyVisitor& on_body;
  std::chrono::seconds most_silence;
  Clock::time_point last_heard = Clock::now();
  curl_off_t bytes_sent = 0;
  Http::Outcome outcome;
  std::exception_ptr thrown;

  [[nodiscard]] long status() const {
    long status = 0;
    curl().easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &status);
    return status;
  }

  static std::size_t take(const char* bytes, std::size_t /*one*/, std::size_t size, Exchange* self) try {
    if (self->status() == 200 || self->status() == 206) {
      self->on_body({bytes, size});
    } else if (self->outcome.text.size() < kMostErrorBytes) {
      self->outcome.text.append(bytes, size);
    }
    self->last_heard = Clock::now();
    return size;
  } catch (...) {
    self->thrown = std::current_exception();
    return CURL_WRITEFUNC_ERROR;
  }

  static std::size_t take_header(const char* bytes, std::size_t /*one*/, std::size_t size, Exchange* self) {
    const std::string_view line(bytes, size);
    // What came before belongs to a redirect.
    if (line.starts_with("HTTP/")) self->outcome.headers.clear();
    if (const std::size_t colon = line.find(':'); colon != std::string_view::npos)
      self->outcome.headers[lower_case(line.substr(0, colon))] = trimmed(line.substr(colon + 1));
    return size;
  }

  static int wants_to_stop(Exchange* self, curl_off_t /*to_get*/, curl_off_t /*got*/, curl_off_t /*to_send*/,
                           curl_off_t sent) try {
    keep_waiting();
    if (std::exchange(self->bytes_sent, sent) != sent) self->last_heard = Clock::now();
    return Clock::now() - self->last_heard > self->most_silence ? 1 : 0;
  } catch (...) {
    self->thrown = std::current_exception();
    return 1;
  }
};

void set_credentials(CURL* handle, const Http::Settings& settings) {
  const auto set_text = [&](CURLoption option, const std::string& text) {
    if (!text.empty()) curl().easy_setopt(handle, option, text.c_str());
  };
  set_text(CURLOPT_CAINFO, settings.trusted_file);
  set_text(CURLOPT_CAPATH, settings.trusted_folder);
  set_text(CURLOPT_SSLCERT, settings.own_certificate);
  if (settings.aws_key.empty()) return;
  set_text(CURLOPT_AWS_SIGV4, fmt::format("aws:amz:{}:s3", settings.aws_region));
  set_text(CURLOPT_USERNAME, settings.aws_key);
  set_text(CURLOPT_PASSWORD, settings.aws_secret);
}

bool is_among(CURLcode code, std::initializer_list<CURLcode> codes) { return std::ranges::count(codes, code) > 0; }

}  // namespace

std::string url_encoded(std::string_view text) {
  if (text.empty()) return {};
  return CurlText(curl().easy_escape(nullptr, text.data(), static_cast<int>(text.size())), curl().free).get();
}

std::string url_decoded(std::string_view text) {
  if (text.empty()) return {};
  int size = 0;
  const CurlText plain(curl().easy_unescape(nullptr, text.data(), static_cast<int>(text.size()), &size), curl().free);
  return {plain.get(), static_cast<std::size_t>(size)};
}

std::int64_t http_time(const std::string& text) { return curl().getdate(text.c_str(), nullptr); }

Http::Outcome Http::request(const Request& request, const BodyVisitor& on_body) const {
  std::unique_lock lock(mutex_);
  if (idle_handles_.empty()) idle_handles_.emplace_back(curl().easy_init(), curl().easy_cleanup);
  Handle handle = std::move(idle_handles_.back());
  idle_handles_.pop_back();
  lock.unlock();
  if (!handle) fail(ErrorCode::kFailed, "cannot start libcurl: {}", curl().easy_strerror(curl().start));

  const auto set = [&](CURLoption option, auto value) { curl().easy_setopt(handle.get(), option, value); };
  Exchange exchange{handle.get(), on_body, settings_.most_silence};
  std::string cause(CURL_ERROR_SIZE, '\0');
  // Waiting for "100 Continue" would cost a round trip.
  const std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers(curl().slist_append(nullptr, "Expect:"),
                                                                            curl().slist_free_all);
  for (const auto* lines : {&settings_.headers, &request.headers}) {
    for (const std::string& line : *lines) curl().slist_append(headers.get(), line.c_str());
  }
  set_credentials(handle.get(), settings_);
  if (request.method == "POST" || request.method == "PUT") {
    set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the size is above
    set(CURLOPT_POSTFIELDS, request.body.empty() ? "" : request.body.data());
  }
  if (request.method != "GET") set(CURLOPT_CUSTOMREQUEST, request.method.c_str());
  set(CURLOPT_URL, request.url.c_str());
  set(CURLOPT_PROTOCOLS_STR, "http,https");
  set(CURLOPT_FOLLOWLOCATION, settings_.follows_redirects ? 1L : 0L);
  set(CURLOPT_HEADERFUNCTION, &Exchange::take_header);
  set(CURLOPT_HEADERDATA, &exchange);
  set(CURLOPT_HTTPHEADER, headers.get());
  // Each stream needs a connection, and so a window, of its own.
  set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_BUFFERSIZE, kReceiveBufferBytes);
  set(CURLOPT_ERRORBUFFER, cause.data());
  set(CURLOPT_WRITEFUNCTION, &Exchange::take);
  set(CURLOPT_WRITEDATA, &exchange);
  set(CURLOPT_XFERINFOFUNCTION, &Exchange::wants_to_stop);
  set(CURLOPT_XFERINFODATA, &exchange);
  set(CURLOPT_NOPROGRESS, 0L);
  const CURLcode code = curl().easy_perform(handle.get());

  curl_off_t retry_after = 0;
  curl().easy_getinfo(handle.get(), CURLINFO_RETRY_AFTER, &retry_after);
  exchange.outcome.status = exchange.status();
  exchange.outcome.retry_after = std::chrono::seconds(retry_after);
  curl().easy_reset(handle.get());
  lock.lock();
  idle_handles_.push_back(std::move(handle));
  lock.unlock();
  if (exchange.thrown) std::rethrow_exception(exchange.thrown);
  keep_waiting();
  if (code == CURLE_OK) return std::move(exchange.outcome);
  cause.resize(cause.find('\0'));
  if (cause.empty()) cause = curl().easy_strerror(code);
  if (code == CURLE_ABORTED_BY_CALLBACK) cause = fmt::format("nothing came for {} s", settings_.most_silence.count());
  if (code == CURLE_PEER_FAILED_VERIFICATION) cause += "; SKIMDEX_CA_FILE names a file of certificates to trust";
  if (code == CURLE_GOT_NOTHING && request.url.starts_with("http:")) cause += "; a server with TLS needs https://";
  return {.text = std::move(cause),
          .is_unreachable = is_among(code, {CURLE_COULDNT_CONNECT, CURLE_COULDNT_RESOLVE_HOST, CURLE_SSL_CONNECT_ERROR,
                                            CURLE_COULDNT_RESOLVE_PROXY}),
          .is_hopeless = is_among(code, {CURLE_PEER_FAILED_VERIFICATION, CURLE_SSL_CACERT_BADFILE, CURLE_URL_MALFORMAT,
                                         CURLE_SSL_CERTPROBLEM, CURLE_TOO_MANY_REDIRECTS})};
}

}  // namespace skimdex
