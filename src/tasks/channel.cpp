#include "tasks/channel.h"

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstdint>

#include "base/fail.h"

namespace skimdex::tasks {
namespace {

template <typename Byte, typename Transfer>
bool transfer_all(Byte* bytes, std::size_t size, Transfer transfer) {
  while (size > 0) {
    const ssize_t moved = transfer(bytes, size);
    if (moved < 0 && errno == EINTR) continue;
    if (moved <= 0) return false;
    bytes += moved;
    size -= moved;
  }
  return true;
}

}  // namespace

std::pair<Descriptor, Descriptor> socket_pair(std::chrono::milliseconds timeout, std::string_view program) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) fail_errno("start", program);
  const timeval limit{timeout.count() / 1000, timeout.count() % 1000 * 1000};
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO}) ::setsockopt(ends[0], SOL_SOCKET, option, &limit, sizeof limit);
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

bool has_hung_up(int socket) {
  pollfd end{socket, POLLRDHUP};
  return ::poll(&end, 1, 0) > 0;
}

bool send_message(int socket, std::string_view bytes) {
  const auto send = [socket](const char* from, std::size_t size) { return ::send(socket, from, size, MSG_NOSIGNAL); };
  const std::uint64_t size = bytes.size();
  return transfer_all(reinterpret_cast<const char*>(&size), sizeof size, send) &&
         transfer_all(bytes.data(), bytes.size(), send);
}

std::optional<std::string> receive_message(int socket) {
  const auto receive = [socket](char* to, std::size_t size) { return ::recv(socket, to, size, 0); };
  std::uint64_t size = 0;
  if (!transfer_all(reinterpret_cast<char*>(&size), sizeof size, receive)) return std::nullopt;
  std::string bytes(size, '\0');
  if (!transfer_all(bytes.data(), size, receive)) return std::nullopt;
  return bytes;
}

}  // namespace skimdex::tasks
