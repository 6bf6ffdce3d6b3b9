#include "net/http.h"

#include <curl/curl.h>
#include <sys/socket.h>

#include <algorithm>
#include <memory>
#include <optional>

#include "base/library.h"
#include "base/text.h"
#include "base/waiting.h"

namespace skimdex::net {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t kMaxErrorBytes = 1 << 20;
constexpr long kReceiveBufferBytes = 256 << 10;
constexpr int kPollMilliseconds = 100;

/// libcurl is loaded on first use, since loading it and its dependencies would double the time of a local count.
struct Curl {
  void* library = load_on_first_use("libcurl.so.4");
  SKIMDEX_LOADED(curl_, global_init);
  SKIMDEX_LOADED(curl_, easy_init);
  SKIMDEX_LOADED(curl_, easy_cleanup);
  SKIMDEX_LOADED(curl_, easy_reset);
  SKIMDEX_LOADED(curl_, easy_setopt);
  SKIMDEX_LOADED(curl_, easy_getinfo);
  SKIMDEX_LOADED(curl_, easy_strerror);
  SKIMDEX_LOADED(curl_, easy_escape);
  SKIMDEX_LOADED(curl_, easy_unescape);
  SKIMDEX_LOADED(curl_, multi_init);
  SKIMDEX_LOADED(curl_, multi_cleanup);
  SKIMDEX_LOADED(curl_, multi_setopt);
  SKIMDEX_LOADED(curl_, multi_add_handle);
  SKIMDEX_LOADED(curl_, multi_remove_handle);
  SKIMDEX_LOADED(curl_, multi_perform);
  SKIMDEX_LOADED(curl_, multi_poll);
  SKIMDEX_LOADED(curl_, multi_info_read);
  SKIMDEX_LOADED(curl_, multi_strerror);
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

/// The state of one request, which libcurl's callbacks share.
struct Exchange {
  CURL* handle;
  const Http::BodyVisitor& on_body;
  /// When data last moved. It is unset while connecting, which libcurl times itself.
  std::optional<Clock::time_point> last_activity;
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
    } else if (self->outcome.text.size() < kMaxErrorBytes) {
      self->outcome.text.append(bytes, size);
    }
    self->last_activity = Clock::now();
    return size;
  } catch (...) {
    self->thrown = std::current_exception();
    return CURL_WRITEFUNC_ERROR;
  }

  static std::size_t take_header(const char* bytes, std::size_t /*one*/, std::size_t size, Exchange* self) {
    const std::string_view line(bytes, size);
    // Headers before a new status line belong to a proxy's response or to an interim one.
    if (line.starts_with("HTTP/")) self->outcome.headers.clear();
    if (const std::size_t colon = line.find(':'); colon != std::string_view::npos)
      self->outcome.headers[lower_case(line.substr(0, colon))] = trimmed(line.substr(colon + 1));
    return size;
  }

  static int note_connection(Exchange* self, char* /*peer*/, char* /*own*/, int /*peer_port*/, int /*own_port*/) {
    self->last_activity = Clock::now();
    return CURL_PREREQFUNC_OK;
  }

  /// Returns how long the connected server has neither sent nor accepted a byte.
  Clock::duration silence() {
    if (!last_activity) return {};
    curl_off_t sent = 0;
    curl().easy_getinfo(handle, CURLINFO_SIZE_UPLOAD_T, &sent);
    if (std::exchange(bytes_sent, sent) != sent) last_activity = Clock::now();
    return Clock::now() - *last_activity;
  }
};

/// A forked child holds a copy of the socket, so close() alone would not tell the server that its client has left.
int end_connection(void* /*unused*/, curl_socket_t socket) {
  ::shutdown(socket, SHUT_RDWR);
  return ::close(socket);
}

void require_success(CURLMcode code) {
  if (code != CURLM_OK) fail(ErrorCode::kFailed, "libcurl failed: {}", curl().multi_strerror(code));
}

void set_credentials(CURL* handle, const Http::Settings& settings) {
  const auto set_text = [&](CURLoption option, const std::string& text) {
    if (!text.empty()) curl().easy_setopt(handle, option, text.c_str());
  };
  set_text(CURLOPT_CAINFO, settings.trusted_file);
  set_text(CURLOPT_CAPATH, settings.trusted_folder);
  set_text(CURLOPT_SSLCERT, settings.client_certificate);
  if (settings.aws_key.empty()) return;
  set_text(CURLOPT_AWS_SIGV4, fmt::format("aws:amz:{}:s3", settings.aws_region));
  set_text(CURLOPT_USERNAME, settings.aws_key);
  set_text(CURLOPT_PASSWORD, settings.aws_secret);
}

bool is_among(CURLcode code, std::initializer_list<CURLcode> codes) { return std::ranges::count(codes, code) > 0; }

}  // namespace

/// Runs one request at a time, and keeps its connections. It uses libcurl's multi interface, since the easy one calls
/// nothing back while it connects, and so cannot be interrupted then.
class Http::Session {
 public:
  Session() {
    if (!multi_ || !easy_) fail(ErrorCode::kFailed, "cannot start libcurl: {}", curl().easy_strerror(curl().start));
#if CURL_AT_LEAST_VERSION(8, 20, 0)
    // Without this option, closing a session waits for a name server that does not answer.
    curl().multi_setopt(multi_.get(), CURLMOPT_QUICK_EXIT, 1L);
#endif
  }

  [[nodiscard]] CURL* handle() const { return easy_.get(); }

  /// Runs the request that is set on handle(). Returns CURLE_ABORTED_BY_CALLBACK if the server stalls.
  CURLcode perform(Exchange& exchange, std::chrono::seconds max_silence) const {
    require_success(curl().multi_add_handle(multi_.get(), handle()));
    const auto detach = [&](CURL* easy) { curl().multi_remove_handle(multi_.get(), easy); };
    const std::unique_ptr<CURL, decltype(detach)> attached(handle(), detach);
    while (true) {
      int count = 0;
      require_success(curl().multi_perform(multi_.get(), &count));
      if (const CURLMsg* done = curl().multi_info_read(multi_.get(), &count)) return done->data.result;
      if (exchange.silence() > max_silence) return CURLE_ABORTED_BY_CALLBACK;
      run_wait_callbacks();
      require_success(curl().multi_poll(multi_.get(), nullptr, 0, kPollMilliseconds, nullptr));
    }
  }

 private:
  std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> multi_{curl().multi_init(), curl().multi_cleanup};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> easy_{curl().easy_init(), curl().easy_cleanup};
};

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
  // This error buffer comes first, since it must outlive a session that an exception destroys.
  std::string cause(CURL_ERROR_SIZE, '\0');
  IdleSessions& idle = idle_.get();
  std::unique_lock lock(idle.mutex);
  if (idle.sessions.empty()) idle.sessions.push_back(std::make_shared<Session>());
  std::shared_ptr<Session> session = std::move(idle.sessions.back());
  idle.sessions.pop_back();
  lock.unlock();

  CURL* const handle = session->handle();
  const auto set = [&](CURLoption option, auto value) { curl().easy_setopt(handle, option, value); };
  Exchange exchange{handle, on_body};
  // Waiting for "100 Continue" would cost a round trip.
  const std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers(curl().slist_append(nullptr, "Expect:"),
                                                                            curl().slist_free_all);
  for (const auto* lines : {&settings_.headers, &request.headers}) {
    for (const std::string& line : *lines) curl().slist_append(headers.get(), line.c_str());
  }
  set_credentials(handle, settings_);
  if (request.method == "POST" || request.method == "PUT") {
    set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the size is above
    set(CURLOPT_POSTFIELDS, request.body.empty() ? "" : request.body.data());
  }
  if (request.method != "GET") set(CURLOPT_CUSTOMREQUEST, request.method.c_str());
  set(CURLOPT_URL, request.url.c_str());
  set(CURLOPT_PROTOCOLS_STR, "http,https");
  set(CURLOPT_HEADERFUNCTION, &Exchange::take_header);
  set(CURLOPT_HEADERDATA, &exchange);
  set(CURLOPT_HTTPHEADER, headers.get());
  // HTTP/2 would multiplex, but each stream needs its own connection to get its own TCP window.
  set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_BUFFERSIZE, kReceiveBufferBytes);
  set(CURLOPT_ERRORBUFFER, cause.data());
  set(CURLOPT_WRITEFUNCTION, &Exchange::take);
  set(CURLOPT_WRITEDATA, &exchange);
  set(CURLOPT_CONNECTTIMEOUT, static_cast<long>(settings_.max_silence.count()));
  set(CURLOPT_PREREQFUNCTION, &Exchange::note_connection);
  set(CURLOPT_PREREQDATA, &exchange);
  set(CURLOPT_CLOSESOCKETFUNCTION, &end_connection);
  const CURLcode code = session->perform(exchange, settings_.max_silence);

  curl_off_t retry_after = 0;
  curl().easy_getinfo(handle, CURLINFO_RETRY_AFTER, &retry_after);
  const char* location = nullptr;
  curl().easy_getinfo(handle, CURLINFO_REDIRECT_URL, &location);
  exchange.outcome.status = exchange.status();
  exchange.outcome.retry_after = std::chrono::seconds(retry_after);
  if (location != nullptr) exchange.outcome.location = location;
  curl().easy_reset(handle);
  lock.lock();
  idle.sessions.push_back(std::move(session));
  lock.unlock();
  if (exchange.thrown) std::rethrow_exception(exchange.thrown);
  run_wait_callbacks();
  if (code == CURLE_OK) return std::move(exchange.outcome);
  cause.resize(cause.find('\0'));
  if (cause.empty()) cause = curl().easy_strerror(code);
  if (is_among(code, {CURLE_ABORTED_BY_CALLBACK, CURLE_OPERATION_TIMEDOUT}))
    cause = fmt::format("nothing came for {} s", settings_.max_silence.count());
  if (code == CURLE_PEER_FAILED_VERIFICATION) cause += "; SKIMDEX_CA_FILE names a file of certificates to trust";
  if (code == CURLE_GOT_NOTHING && request.url.starts_with("http:")) cause += "; a server with TLS needs https://";
  return {
      .text = std::move(cause),
      .is_unreachable = is_among(code, {CURLE_COULDNT_CONNECT, CURLE_COULDNT_RESOLVE_HOST, CURLE_SSL_CONNECT_ERROR,
                                        CURLE_COULDNT_RESOLVE_PROXY, CURLE_OPERATION_TIMEDOUT}),
      .is_stalled = code == CURLE_ABORTED_BY_CALLBACK,
      .is_permanent_failure = is_among(code, {CURLE_PEER_FAILED_VERIFICATION, CURLE_SSL_CACERT_BADFILE,
                                              CURLE_URL_MALFORMAT, CURLE_SSL_CERTPROBLEM, CURLE_UNSUPPORTED_PROTOCOL})};
}

}  // namespace skimdex::net
