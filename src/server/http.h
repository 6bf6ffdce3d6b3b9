// Requests and responses, as the routes see them.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace skimdex::server {

using QueryValues = std::multimap<std::string, std::string>;

/// One range of a Range header, with both ends included. Without `first`, `last` counts bytes from the end.
struct RequestedRange {
  std::optional<std::uint64_t> first;
  std::optional<std::uint64_t> last;
};

/// One end of a connection.
struct SocketAddress {
  /// The numeric IP address.
  std::string host;
  std::uint16_t port = 0;
};

struct HttpRequest {
  std::string method;
  /// `target` is the URL's path and query as they were sent. `path` is decoded, and has no query.
  std::string target;
  std::string path;
  QueryValues query;
  /// Header names are in lower case.
  std::map<std::string, std::string> headers;
  std::vector<RequestedRange> ranges;
  SocketAddress client;
  SocketAddress server;
  /// Returns whether the client has disconnected. It may be called until the response has been sent.
  std::function<bool()> has_left;
  /// Passes the body to the callback in pieces. Throws if the body is truncated.
  std::function<void(const std::function<void(std::string_view)>&)> read_body;

  [[nodiscard]] std::string header(const std::string& name) const {
    const auto found = headers.find(name);
    return found == headers.end() ? "" : found->second;
  }
};

struct HttpResponse {
  int status = 200;
  std::string content_type;
  std::string body;
  std::vector<std::pair<std::string, std::string>> headers;
  /// If set, it replaces `body`. Returns the next piece, or "" at the end. If it throws, the connection is closed.
  std::function<std::string()> next_piece;
  /// The total size of the pieces in bytes, if it is known.
  std::optional<std::uint64_t> size;
  /// Called at the end with the number of body bytes sent, and with the cause if the body was cut short.
  std::function<void(std::uint64_t bytes, const std::string& failure)> on_sent;
};

}  // namespace skimdex::server
