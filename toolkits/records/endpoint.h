#pragma once

#include <string>
#include <string_view>

namespace skimdex::records {

/// Holds the parts of an address of the form SCHEME://HOST:PORT/PATH.
struct Endpoint {
  std::string scheme;
  /// The host is in lower case, and an IPv6 address has no brackets.
  std::string host;
  /// The port is -1 if the address has none and the scheme has no default.
  int port = -1;
  /// The path is everything after the host and port, including the leading '/', '?' or '#'.
  std::string path;

  /// Parses an address, in which only the host is required. Throws ErrorCode::kBadRequest unless the host is a plain
  /// name or IP address, so that every library finds the same host in it.
  static Endpoint of(std::string_view address);

  [[nodiscard]] std::string host_and_port() const;
};

}  // namespace skimdex::records
