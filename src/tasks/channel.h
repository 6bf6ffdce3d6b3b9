// Sends length-prefixed messages over a stream socket.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace skimdex::tasks {

/// The file descriptor at which a worker inherits its socket.
inline constexpr int kWorkerSocket = 3;

/// These return false or nothing if the peer has closed the socket, or the socket's timeout has passed.
[[nodiscard]] bool send_message(int socket, std::string_view bytes);
std::optional<std::string> receive_message(int socket);

}  // namespace skimdex::tasks
