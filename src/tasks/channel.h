// Messages over a stream socket, each led by its size.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace skimdex {

/// Where a worker finds its socket.
inline constexpr int kWorkerSocket = 3;

/// These give up, with false or nothing, when the other side has gone or the socket's time limit has passed.
[[nodiscard]] bool send_message(int socket, std::string_view bytes);
std::optional<std::string> receive_message(int socket);

}  // namespace skimdex
