#include "client/http.h"

#include <curl/curl.h>
#include <dlfcn.h>

#include <algorithm>
#include <memory>

#include "base/report.h"
#include "base/text.h"
#include "client/wire.h"

namespace skimdex {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t kMostErrorBytes = 1 << 20;
constexpr long kReceiveBufferBytes = 256 << 10;

/// Linking libcurl and what it needs would double the time of a count on a local dataset, so it is loaded on first use.
struct Curl {
  static void* load() {
    void* loaded = ::dlopen("libcurl.so.4", RTLD_LAZY);
    if (loaded == nullptr) fail(ErrorCode::kFailed, "cannot load libcurl: {}", ::dlerror());
    return loaded;
  }

  void* library = load();
  // NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name
#define SKIMDEX_CURL_FUNCTION(name) \
  decltype(&curl_##name) name = reinterpret_cast<decltype(&curl_##name)>(::dlsym(library, "curl_" #name))
  // NOLINTEND(bugprone-macro-parentheses)
  SKIMDEX_CURL_FUNCTION(global_init);
  SKIMDEX_CURL_FUNCTION(easy_init);
  SKIMDEX_CURL_FUNCTION(easy_cleanup);
  SKIMDEX_CURL_FUNCTION(easy_reset);
  SKIMDEX_CURL_FUNCTION(easy_setopt);
  SKIMDEX_CURL_FUNCTION(easy_perform);
  SKIMDEX_CURL_FUNCTION(easy_getinfo);
  SKIMDEX_CURL_FUNCTION(easy_strerror);
  SKIMDEX_CURL_FUNCTION(easy_escape);
  SKIMDEX_CURL_FUNCTION(easy_unescape);
  SKIMDEX_CURL_FUNCTION(slist_append);
  SKIMDEX_CURL_FUNCTION(slist_free_all);
  SKIMDEX_CURL_FUNCTION(free);
  CURLcode start = global_init(CURL_GLOBAL_DEFAULT);
};

const Curl& curl() {
  static const Curl kFunctions;
  return kFunctions;
}

using CurlText = std::unique_ptr<char, decltype(&curl_free)>;

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return std::string(trimmed(value != nullptr ? value : ""));
}

/// What libcurl's callbacks share.
struct Exchange {
  CURL* handle;
  const Http::BodyVisitor& on_body;
  const RunOptions& run;
  std::chrono::seconds most_silence;
  Clock::time_point last_heard = Clock::now();
  curl_off_t bytes_sent = 0;
  std::string error_body;
  std::exception_ptr thrown;

  [[nodiscard]] long status() const {
    long status = 0;
    curl().easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &status);
    return status;
  }

  static std::size_t take(const char* bytes, std::size_t /*one*/, std::size_t size, Exchange* self) try {
    if (self->status() == 200) {
      self->on_body({bytes, size});
    } else if (self->error_body.size() < kMostErrorBytes) {
      self->error_body.append(bytes, size);
    }
    self->last_heard = Clock::now();
    return size;
  } catch (...) {
    self->thrown = std::current_exception();
    return CURL_WRITEFUNC_ERROR;
  }

  static int wants_to_stop(Exchange* self, curl_off_t /*to_get*/, curl_off_t /*got*/, curl_off_t /*to_send*/,
                           curl_off_t sent) {
    if (std::exchange(self->bytes_sent, sent) != sent) self->last_heard = Clock::now();
    const bool is_cancelled = self->run.cancel != nullptr && *self->run.cancel;
    return is_cancelled || Clock::now() - self->last_heard > self->most_silence ? 1 : 0;
  }
};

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

Http::Http(std::chrono::seconds most_silence)
    : most_silence_(most_silence), token_(variable("SKIMDEX_TOKEN")), certificates_(variable("SKIMDEX_CA_FILE")) {
  if (!std::ranges::all_of(token_, [](char c) { return c > ' ' && c <= '~'; }))
    fail(ErrorCode::kBadRequest, "SKIMDEX_TOKEN holds blanks or other characters that no token has");
}

Http::Outcome Http::request(const std::string& url, std::string_view body, const BodyVisitor& on_body,
                            const RunOptions& run) const {
  std::unique_lock lock(mutex_);
  if (idle_handles_.empty()) idle_handles_.emplace_back(curl().easy_init(), curl().easy_cleanup);
  Handle handle = std::move(idle_handles_.back());
  idle_handles_.pop_back();
  lock.unlock();
  if (!handle) fail(ErrorCode::kFailed, "cannot start libcurl: {}", curl().easy_strerror(curl().start));

  const auto set = [&](CURLoption option, auto value) { curl().easy_setopt(handle.get(), option, value); };
  Exchange exchange{handle.get(), on_body, run, most_silence_};
  std::string cause(CURL_ERROR_SIZE, '\0');
  // Waiting for "100 Continue" would cost a round trip.
  const std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers(curl().slist_append(nullptr, "Expect:"),
                                                                            curl().slist_free_all);
  if (!token_.empty()) curl().slist_append(headers.get(), ("Authorization: Bearer " + token_).c_str());
  if (!certificates_.empty()) set(CURLOPT_CAINFO, certificates_.c_str());
  if (!body.empty()) {
    curl().slist_append(headers.get(), fmt::format("Content-Type: {}", kCallContentType).c_str());
    set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(body.size()));
    set(CURLOPT_POSTFIELDS, body.data());  // NOLINT(bugprone-suspicious-stringview-data-usage): the size is above
  }
  set(CURLOPT_URL, url.c_str());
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
  Outcome outcome{exchange.status(), std::move(exchange.error_body), std::chrono::seconds(retry_after)};
  curl().easy_reset(handle.get());
  lock.lock();
  idle_handles_.push_back(std::move(handle));
  lock.unlock();
  if (exchange.thrown) std::rethrow_exception(exchange.thrown);
  throw_if_cancelled(run);
  if (code == CURLE_OK) return outcome;
  cause.resize(cause.find('\0'));
  if (cause.empty()) cause = curl().easy_strerror(code);
  if (code == CURLE_ABORTED_BY_CALLBACK) cause = fmt::format("nothing came for {} s", most_silence_.count());
  if (code == CURLE_PEER_FAILED_VERIFICATION) cause += "; SKIMDEX_CA_FILE names a file of certificates to trust";
  if (code == CURLE_GOT_NOTHING && url.starts_with("http:")) cause += "; a server with TLS needs https://";
  return {
      .text = std::move(cause),
      .is_unreachable = is_among(code, {CURLE_COULDNT_CONNECT, CURLE_COULDNT_RESOLVE_HOST, CURLE_SSL_CONNECT_ERROR,
                                        CURLE_COULDNT_RESOLVE_PROXY}),
      .is_hopeless = is_among(code, {CURLE_PEER_FAILED_VERIFICATION, CURLE_SSL_CACERT_BADFILE, CURLE_URL_MALFORMAT})};
}

}  // namespace skimdex
