#include "records/endpoint.h"

#include <algorithm>
#include <charconv>
#include <map>

#include "base/fail.h"
#include "base/text.h"
#include "net/address.h"

namespace skimdex::records {

Endpoint Endpoint::of(std::string_view address) {
  Endpoint endpoint;
  std::string_view rest = address;
  if (net::is_remote(rest)) {
    endpoint.scheme = lower_case(rest.substr(0, rest.find("://")));
    rest.remove_prefix(endpoint.scheme.size() + 3);
  }
  const std::size_t path = std::min(rest.find_first_of("/?#"), rest.size());
  endpoint.path = rest.substr(path);
  rest = rest.substr(0, path);
  const bool has_brackets = rest.starts_with('[') && rest.find(']') != std::string_view::npos;
  const std::size_t host_end = has_brackets ? rest.find(']') + 1 : std::min(rest.find(':'), rest.size());
  endpoint.host = lower_case(has_brackets ? rest.substr(1, host_end - 2) : rest.substr(0, host_end));
  const char* allowed = has_brackets ? "0123456789abcdef:." : "0123456789abcdefghijklmnopqrstuvwxyz.-_";
  bool is_valid = !endpoint.host.empty() && endpoint.host.find_first_not_of(allowed) == std::string::npos;
  if (host_end < rest.size()) {
    std::uint16_t port = 0;
    const auto read = std::from_chars(rest.begin() + host_end + 1, rest.end(), port);
    is_valid &= rest[host_end] == ':' && read.ec == std::errc() && read.ptr == rest.end();
    endpoint.port = port;
  } else {
    const std::map<std::string, int> usual{{"http", 80}, {"https", 443}, {"mqtt", 1883}, {"mqtts", 8883}};
    if (usual.contains(endpoint.scheme)) endpoint.port = usual.at(endpoint.scheme);
  }
  if (!is_valid) fail(ErrorCode::kBadRequest, "'{}' does not name a plain HOST or HOST:PORT", address);
  return endpoint;
}

std::string Endpoint::host_and_port() const {
  return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port) : fmt::format("[{}]:{}", host, port);
}

}  // namespace skimdex::records
