#pragma once

#include <string>
#include <string_view>

namespace skimdex {

/// SCHEME://HOST:PORT/PATH.
struct Endpoint {
  std::string scheme;
  /// In lower case, and without the brackets of IPv6.
  std::string host;
  /// -1 if it names none, and its scheme has no usual one.
  int port = -1;
  /// From the character that ends the port on.
  std::string path;

  /// All but the host may be left out. Throws ErrorCode::kBadRequest if the host holds anything but letters, digits
  /// and marks, so every library reads the same host in it.
  static Endpoint of(std::string_view address);

  [[nodiscard]] std::string host_and_port() const;
};

}  // namespace skimdex
