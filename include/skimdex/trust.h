// The plug-ins that datasets may run for this user. One in a profile that the user gives to index() is trusted by that.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace skimdex {

struct TrustedLibrary {
  /// Where it was when it was trusted. A copy elsewhere is trusted too.
  std::string path;
  std::string sha256;
};

/// Trusts the bytes that the library has now, until distrust_library() is called.
TrustedLibrary trust_library(const std::string& path);

/// Ends the trust in this library, and in the earlier builds at its path. Returns their number.
std::uint64_t distrust_library(const std::string& path);

std::vector<TrustedLibrary> trusted_libraries();

}  // namespace skimdex
