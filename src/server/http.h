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

/// Both ends are included. With no `first`, `last` counts bytes from the end.
struct AskedRange {
  std::optional<std::uint64_t> first;
  std::optional<std::uint64_t> last;
};

/// One end of a connection.
struct SocketAddress {
  /// In digits.
  std::string host;
  std::uint16_t port = 0;
};

struct HttpRequest {
  std::string method;
  /// As it was sent, and decoded without the query.
  std::string target;
  std::string path;
  QueryValues query;
  /// With names in lower case.
  std::map<std::string, std::string> headers;
  std::vector<AskedRange> ranges;
  SocketAddress client;
  SocketAddress server;
  /// Works until the response has been sent.
  std::function<bool()> has_left;
  /// Hands over the body in pieces. Throws if it ends early.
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
  /// In place of `body`: gives pieces, and then an empty one. If it throws, the connection is cut.
  std::function<std::string()> next_piece;
  /// Of all pieces together, if that is known.
  std::optional<std::uint64_t> size;
  /// Learns the bytes of the body that went out, and why no more did, if some are missing.
  std::function<void(std::uint64_t bytes, const std::string& trouble)> on_sent;
};

}  // namespace skimdex::server
