// Manages which plug-ins datasets may run for this user. Giving a profile to index() also trusts its plug-ins.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace skimdex {

struct TrustedLibrary {
  /// The path that the library had when it was trusted. A copy elsewhere is trusted too.
  std::string path;
  std::string sha256;
};

/// Trusts the bytes that the library has now, until distrust_library() is called.
TrustedLibrary trust_library(const std::string& path);

/// Stops trusting this library and the earlier builds at its path. Returns the number of builds affected.
std::uint64_t distrust_library(const std::string& path);

std::vector<TrustedLibrary> trusted_libraries();

}  // namespace skimdex
