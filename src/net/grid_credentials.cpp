#include "net/grid_credentials.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/environment.h"
#include "base/fail.h"
#include "base/file.h"

namespace skimdex::net {
namespace {

/// Returns `path` if this user owns the file, and else an empty string. Anyone can create such a name in /tmp.
std::string own_file_or_nothing(const std::string& path) {
  struct stat status{};
  return ::stat(path.c_str(), &status) == 0 && status.st_uid == ::geteuid() ? path : "";
}

}  // namespace

std::string grid_token() {
  if (std::string token = env_credential("BEARER_TOKEN"); !token.empty()) return token;
  std::string path = env_variable("BEARER_TOKEN_FILE");
  for (const std::string& folder : {env_variable("XDG_RUNTIME_DIR"), std::string("/tmp")}) {
    if (path.empty() && !folder.empty()) path = own_file_or_nothing(fmt::format("{}/bt_u{}", folder, ::geteuid()));
  }
  return path.empty() ? "" : checked_credential(read_file(path), path);
}

std::string grid_proxy() {
  const std::string named = env_variable("X509_USER_PROXY");
  return named.empty() ? own_file_or_nothing(fmt::format("/tmp/x509up_u{}", ::geteuid())) : named;
}

std::string grid_certificates() {
  constexpr const char* kUsual = "/etc/grid-security/certificates";
  const std::string named = env_variable("X509_CERT_DIR");
  return named.empty() && ::access(kUsual, R_OK) == 0 ? kUsual : named;
}

}  // namespace skimdex::net
