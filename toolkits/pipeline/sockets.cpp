#include "pipeline/sockets.h"

#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>

#include <memory>

#include "base/fail.h"
#include "base/waiting.h"

namespace skimdex::pipeline {
namespace {

constexpr std::chrono::seconds kConnectTimeout{10};
constexpr int kPollMilliseconds = 100;

using Addresses = std::unique_ptr<addrinfo, decltype(&::freeaddrinfo)>;

Addresses addresses_of(const records::Endpoint& endpoint) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error = ::getaddrinfo(endpoint.host.c_str(), std::to_string(endpoint.port).c_str(), &hints, &found))
    fail(ErrorCode::kUnreachable, "the host {}: {}", endpoint.host, ::gai_strerror(error));
  return {found, ::freeaddrinfo};
}

Descriptor socket_for(const addrinfo& address, int level, int option) {
  Descriptor socket(::socket(address.ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  const int on = 1;
  ::setsockopt(socket.number(), level, option, &on, sizeof on);
  return socket;
}

bool is_on_loopback(const sockaddr& address) {
  if (address.sa_family == AF_INET6)
    return IN6_IS_ADDR_LOOPBACK(&reinterpret_cast<const sockaddr_in6&>(address).sin6_addr);
  return ntohl(reinterpret_cast<const sockaddr_in&>(address).sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

bool becomes_writable(const Descriptor& socket) {
  run_wait_callbacks();
  pollfd end{socket.number(), POLLOUT};
  return ::poll(&end, 1, kPollMilliseconds) > 0;
}

}  // namespace

records::Endpoint tcp_endpoint(const std::string& address) {
  const bool is_port = address.find_first_not_of("0123456789") == std::string::npos;
  records::Endpoint endpoint = records::Endpoint::of(is_port ? "127.0.0.1:" + address : address);
  if (endpoint.port < 0 || (!endpoint.scheme.empty() && endpoint.scheme != "tcp") || endpoint.path.size() > 1)
    fail(ErrorCode::kBadRequest, "'{}' is not of the form tcp://HOST:PORT", address);
  return endpoint;
}

Descriptor listen_at(records::Endpoint& endpoint, bool is_public) {
  const Addresses address = addresses_of(endpoint);
  if (!is_public && !is_on_loopback(*address->ai_addr)) {
    fail(ErrorCode::kBadRequest,
         "anyone who can reach {} could send events, since a socket has no authentication; listen on 127.0.0.1, or say "
         "`public: true` (--public)",
         endpoint.host_and_port());
  }
  Descriptor socket = socket_for(*address, SOL_SOCKET, SO_REUSEADDR);
  // The port has the same offset in IPv4 and IPv6 addresses.
  sockaddr_in6 bound{};
  socklen_t size = sizeof bound;
  if (::bind(socket.number(), address->ai_addr, address->ai_addrlen) != 0 ||
      ::listen(socket.number(), SOMAXCONN) != 0 ||
      ::getsockname(socket.number(), reinterpret_cast<sockaddr*>(&bound), &size) != 0) {
    fail_errno("listen on", endpoint.host_and_port());
  }
  endpoint.port = ntohs(bound.sin6_port);
  return socket;
}

Descriptor connect_to(const records::Endpoint& endpoint) {
  const Addresses addresses = addresses_of(endpoint);
  const auto is_late = [end = std::chrono::steady_clock::now() + kConnectTimeout] {
    return std::chrono::steady_clock::now() > end;
  };
  int error = 0;
  for (; !is_late(); pause_for(std::chrono::milliseconds(kPollMilliseconds))) {
    for (const addrinfo* address = addresses.get(); address != nullptr; address = address->ai_next) {
      Descriptor socket = socket_for(*address, IPPROTO_TCP, TCP_NODELAY);
      error = ::connect(socket.number(), address->ai_addr, address->ai_addrlen) == 0 ? 0 : errno;
      for (socklen_t size = sizeof error; error == EINPROGRESS && !is_late();) {
        if (becomes_writable(socket)) ::getsockopt(socket.number(), SOL_SOCKET, SO_ERROR, &error, &size);
      }
      if (error == 0) return socket;
    }
  }
  errno = error == EINPROGRESS ? ETIMEDOUT : error;
  fail_errno("connect to", endpoint.host_and_port());
}

void send_all(const Descriptor& socket, std::string_view bytes, std::string_view name) {
  while (!bytes.empty()) {
    const ssize_t sent = ::send(socket.number(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EAGAIN && errno != EINTR) fail_errno("send to", name);
    sent < 0 ? static_cast<void>(becomes_writable(socket)) : bytes.remove_prefix(sent);
  }
}

}  // namespace skimdex::pipeline
