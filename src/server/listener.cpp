// The only file that includes httplib, which is slow to compile.
#include "server/listener.h"

#define CPPHTTPLIB_OPENSSL_SUPPORT
#define CPPHTTPLIB_LISTEN_BACKLOG 4096
#define CPPHTTPLIB_KEEPALIVE_TIMEOUT_CHECK_INTERVAL_USECOND 250000
#define CPPHTTPLIB_REQUEST_URI_MAX_LENGTH 65536
// A Range header of this length holds about 5,000 ranges.
#define CPPHTTPLIB_HEADER_MAX_LENGTH 131072
#define CPPHTTPLIB_MAX_LINE_LENGTH 131072
#define CPPHTTPLIB_HEADER_MAX_COUNT 50
#include <httplib.h>

#include <future>
#include <ranges>

#include "base/fail.h"
#include "base/text.h"

namespace skimdex::server {
namespace {

using Verdict = httplib::Server::HandlerResponse;

constexpr std::chrono::seconds kReadTimeout{10};
constexpr std::chrono::seconds kWriteTimeout{60};
constexpr std::chrono::seconds kKeepAliveTimeout{15};
/// A POST is routed by std::regex, which recurses on each character.
constexpr std::size_t kMaxPostPathBytes = 1000;

/// Starts a thread for each connection. httplib's pool can leave one waiting behind others that last for minutes.
class ThreadPerConnection final : public httplib::TaskQueue {
 public:
  bool enqueue(std::function<void()> connection) override {
    const std::scoped_lock lock(mutex_);
    if (open_ >= kMaxConnections) return false;
    try {
      std::thread([this, serve = std::move(connection)] {
        serve();
        const std::scoped_lock last(mutex_);
        --open_;
        closed_.notify_all();
      }).detach();
    } catch (const std::system_error&) {
      return false;
    }
    ++open_;
    return true;
  }

  void shutdown() override {
    std::unique_lock lock(mutex_);
    closed_.wait(lock, [&] { return open_ == 0; });
  }

 private:
  std::mutex mutex_;
  std::condition_variable closed_;
  std::size_t open_ = 0;
};

HttpRequest request_of(const httplib::Request& from) {
  HttpRequest request{from.method, from.target, from.path, {from.params.begin(), from.params.end()}};
  for (const auto& [name, value] : from.headers) request.headers.emplace(lower_case(name), value);
  const auto bound = [](ssize_t place) { return place < 0 ? std::nullopt : std::optional<std::uint64_t>(place); };
  // httplib would sort and join the ranges, and readers expect each as they asked for it.
  for (const auto& [first, last] : std::exchange(const_cast<httplib::Request&>(from).ranges, {}))
    request.ranges.push_back({bound(first), bound(last)});
  request.client = {from.remote_addr, static_cast<std::uint16_t>(from.remote_port)};
  request.server = {from.local_addr, static_cast<std::uint16_t>(from.local_port)};
  request.has_left = from.is_connection_closed;
  // httplib would mistake TLS's close_notify for a sign that the client is still connected.
  if (from.ssl != nullptr) {
    request.has_left = [socket = SSL_get_fd(static_cast<const SSL*>(from.ssl))] {
      pollfd end{socket, POLLRDHUP};
      return ::poll(&end, 1, 0) > 0;
    };
  }
  request.read_body = [](const std::function<void(std::string_view)>&) {};
  return request;
}

/// A response that is being sent. Its destructor calls `on_sent`.
struct OutgoingResponse {
  OutgoingResponse(HttpResponse own, bool has_body) : response(std::move(own)) {
    if (has_body && response.next_piece) failure = "the client left";
    if (has_body) bytes = response.body.size();
  }
  OutgoingResponse(const OutgoingResponse&) = delete;
  OutgoingResponse& operator=(const OutgoingResponse&) = delete;
  ~OutgoingResponse() {
    response.next_piece = nullptr;
    response.on_sent(bytes, failure);
  }

  bool send_piece(httplib::DataSink& sink) try {
    const std::string piece = response.next_piece();
    if (piece.empty() && response.size) fail(ErrorCode::kFailed, "the body ended early");
    if (!piece.empty() && !sink.write(piece.data(), piece.size())) return false;
    bytes += piece.size();
    if (piece.empty() || bytes == response.size) failure.clear();
    if (piece.empty()) sink.done();
    return true;
  } catch (const std::exception& error) {
    failure = error.what();
    return false;
  }

  HttpResponse response;
  std::uint64_t bytes = 0;
  std::string failure;
};

void respond(HttpResponse response, const httplib::Request& request, httplib::Response& to) {
  const auto sending = std::make_shared<OutgoingResponse>(std::move(response), request.method != "HEAD");
  HttpResponse& from = sending->response;
  to.status = from.status;
  for (const auto& [name, value] : from.headers) to.set_header(name, value);
  if (!from.next_piece) {
    if (!from.content_type.empty()) to.set_content(std::move(from.body), from.content_type);
  } else if (from.size) {
    to.set_content_provider(
        *from.size, from.content_type,
        [sending](std::size_t, std::size_t, httplib::DataSink& sink) { return sending->send_piece(sink); });
  } else {
    to.set_chunked_content_provider(
        from.content_type, [sending](std::size_t, httplib::DataSink& sink) { return sending->send_piece(sink); });
  }
}

void read_body(const httplib::Request& request, const httplib::ContentReader& reader,
               const std::function<void(std::string_view)>& visitor) {
  if (request.is_multipart_form_data()) fail(ErrorCode::kBadRequest, "send JSON or a plain form, and not one in parts");
  const bool is_whole = reader([&](const char* bytes, std::size_t size) {
    visitor({bytes, size});
    return true;
  });
  if (!is_whole) fail(ErrorCode::kBadRequest, "the body did not come whole");
}

/// Tells a client why its connection is refused. Its request is read first, since closing would else discard the
/// answer.
void send_refusal(socket_t socket, unsigned limit) {
  constexpr int kMillisecondsForRequest = 100;
  std::array<char, 16 << 10> request{};
  if (pollfd sent{socket, POLLIN}; ::poll(&sent, 1, kMillisecondsForRequest) > 0)
    ::recv(socket, request.data(), request.size(), MSG_DONTWAIT);
  const std::string body = fmt::format(
      R"({{"code":"too_many","message":"this address has {} connections, which is the server's limit for one"}})",
      limit);
  const std::string response = fmt::format(
      "HTTP/1.1 429 Too Many Requests\r\nContent-Type: application/json\r\nContent-Length: {}\r\nRetry-After: 1\r\n"
      "Connection: close\r\n\r\n{}",
      body.size(), body);
  ::send(socket, response.data(), response.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
}

/// Counts the connections of each address from when they are accepted, so that idle ones count too. httplib has no
/// public hook there, and this file is compiled without access control to call its private one.
template <typename Server>
class LimitedServer final : public Server {
 public:
  explicit LimitedServer(unsigned limit, const auto&... arguments) : Server(arguments...), limit_(limit) {}

 private:
  bool process_and_close_socket(socket_t socket) override {
    std::string address;
    int port = 0;
    httplib::detail::get_remote_ip_and_port(socket, address, port);
    std::unique_lock lock(mutex_);
    if (open_[address] >= limit_) {
      lock.unlock();
      if constexpr (!std::is_same_v<Server, httplib::SSLServer>) send_refusal(socket, limit_);
      httplib::detail::close_socket(socket);
      return false;
    }
    ++open_[address];
    lock.unlock();
    const bool has_served = Server::process_and_close_socket(socket);
    lock.lock();
    if (--open_[address] == 0) open_.erase(address);
    return has_served;
  }

  unsigned limit_;
  std::mutex mutex_;
  std::map<std::string, unsigned> open_;
};

std::unique_ptr<httplib::Server> make_server(const ServerOptions& options) {
  const unsigned limit = options.max_connections_per_address;
  if (options.certificate.empty()) return std::make_unique<LimitedServer<httplib::Server>>(limit);
  auto server =
      std::make_unique<LimitedServer<httplib::SSLServer>>(limit, options.certificate.c_str(), options.key.c_str());
  if (!server->is_valid()) {
    fail(ErrorCode::kBadRequest, "{} and {} are not a certificate and its key, in readable PEM files",
         options.certificate, options.key);
  }
  return server;
}

}  // namespace

QueryValues form_values(const std::string& text) {
  QueryValues values;
  for (const auto field : std::views::split(text, '&')) {
    const std::string pair(field.begin(), field.end());
    const std::size_t equals = std::min(pair.find('='), pair.size());
    if (equals == 0) continue;
    values.emplace(httplib::decode_query_component(pair.substr(0, equals)),
                   httplib::decode_query_component(pair.substr(std::min(equals + 1, pair.size()))));
  }
  return values;
}

struct Listener::State {
  Handler handler;
  std::unique_ptr<httplib::Server> server;
  int port = 0;
  std::future<void> running;
};

Listener::Listener(const ServerOptions& options, Handler handler) : state_(std::make_unique<State>()) {
  const Handler& handle = state_->handler = std::move(handler);
  httplib::Server& server = *(state_->server = make_server(options));
  server.new_task_queue = [] { return new ThreadPerConnection; };
  // By default a second server could share the port unnoticed.
  server.set_socket_options([](socket_t socket) { httplib::set_socket_opt(socket, SOL_SOCKET, SO_REUSEADDR, 1); });
  server.set_tcp_nodelay(true).set_keep_alive_max_count(SIZE_MAX).set_keep_alive_timeout(kKeepAliveTimeout.count());
  server.set_read_timeout(kReadTimeout).set_write_timeout(kWriteTimeout);
  // The handler has its own limit. This one ends the reading of a body that was refused.
  server.set_payload_max_length(2 * options.max_body_bytes + (1 << 20));
  server.set_pre_routing_handler([&](const httplib::Request& request, httplib::Response& response) {
    if ((request.method == "POST" || request.method == "PUT") && request.path.size() <= kMaxPostPathBytes)
      return Verdict::Unhandled;
    respond(handle(request_of(request), 0), request, response);
    return Verdict::Handled;
  });
  const auto handle_with_body = [&](const httplib::Request& from, httplib::Response& response,
                                    const httplib::ContentReader& reader) {
    HttpRequest request = request_of(from);
    request.read_body = [&](const auto& visitor) { read_body(from, reader, visitor); };
    respond(handle(request, 0), from, response);
  };
  server.Post(".*", handle_with_body).Put(".*", handle_with_body);
  server.set_error_handler([&](const httplib::Request& request, httplib::Response& response) {
    if (response.body.empty()) respond(handle(request_of(request), response.status), request, response);
  });

  errno = 0;
  const auto asked = static_cast<int>(options.port);
  state_->port = asked == 0                                 ? server.bind_to_any_port(options.host)
                 : server.bind_to_port(options.host, asked) ? asked
                                                            : -1;
  if (state_->port < 0) fail_errno("listen on", fmt::format("{} port {}", options.host, options.port));
  state_->running = std::async(std::launch::async, [&] { server.listen_after_bind(); });
  server.wait_until_ready();
}

Listener::~Listener() { state_->server->stop(); }

int Listener::port() const { return state_->port; }

bool Listener::stop(std::chrono::milliseconds timeout) {
  state_->server->stop();
  return state_->running.wait_for(timeout) == std::future_status::ready;
}

}  // namespace skimdex::server
