// TCP has no SO_PEERCRED, so this looks the client's socket up as `ss` does. See sock_diag(7).
#include "server/local_user.h"

#include <arpa/inet.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>

#include "base/file.h"

namespace skimdex::server {
namespace {

/// Loopback has this index in every network namespace. A look-up on it also finds sockets bound to no interface.
constexpr std::uint32_t kLoopbackInterface = 1;

template <typename Payload>
struct NetlinkMessage {
  nlmsghdr header;
  Payload payload;
};

}  // namespace

std::optional<uid_t> local_user_at(const SocketAddress& client, const SocketAddress& server) {
  const int family = client.host.find(':') == std::string::npos ? AF_INET : AF_INET6;
  NetlinkMessage<inet_diag_req_v2> request{};
  request.header = {sizeof request, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST};
  request.payload.sdiag_family = family;
  request.payload.sdiag_protocol = IPPROTO_TCP;
  inet_diag_sockid& wanted = request.payload.id;
  wanted.idiag_sport = htons(client.port);
  wanted.idiag_dport = htons(server.port);
  wanted.idiag_if = kLoopbackInterface;
  wanted.idiag_cookie[0] = wanted.idiag_cookie[1] = INET_DIAG_NOCOOKIE;
  if (::inet_pton(family, client.host.c_str(), wanted.idiag_src) != 1 ||
      ::inet_pton(family, server.host.c_str(), wanted.idiag_dst) != 1) {
    return std::nullopt;
  }

  const Descriptor kernel(::socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG));
  NetlinkMessage<inet_diag_msg> reply{};
  // The kernel answers within send(). The attributes that follow the message are cut off.
  if (::send(kernel.number(), &request, sizeof request, 0) != sizeof request ||
      ::recv(kernel.number(), &reply, sizeof reply, MSG_DONTWAIT) != sizeof reply ||
      reply.header.nlmsg_type != SOCK_DIAG_BY_FAMILY) {
    return std::nullopt;
  }
  // A closed socket has no inode, and shows as root's. With no such connection, the kernel gives any socket that
  // listens on the client's port.
  const inet_diag_msg& found = reply.payload;
  if (found.idiag_inode == 0 || found.id.idiag_dport != wanted.idiag_dport) return std::nullopt;
  return found.idiag_uid;
}

}  // namespace skimdex::server
