// Sends length-prefixed messages over a stream socket.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "base/file.h"

namespace skimdex::tasks {

/// The file descriptor at which a worker inherits its socket.
inline constexpr int kWorkerSocket = 3;

/// Returns two connected sockets, for talking to `program`. Sends and receives on the first fail after `timeout`,
/// unless that is 0.
std::pair<Descriptor, Descriptor> socket_pair(std::chrono::milliseconds timeout, std::string_view program);

bool has_hung_up(int socket);

/// These return false or nothing if the peer has closed the socket, or the socket's timeout has passed.
[[nodiscard]] bool send_message(int socket, std::string_view bytes);
std::optional<std::string> receive_message(int socket);

}  // namespace skimdex::tasks
