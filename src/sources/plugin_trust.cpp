#include "sources/plugin_trust.h"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <openssl/sha.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/environment.h"
#include "base/file.h"
#include "base/library.h"
#include "base/text.h"
#include "skimdex/trust.h"
#include "sources/sources.h"

namespace skimdex::sources {
namespace {

namespace fs = std::filesystem;

/// Returns the folder that has a file for each trusted library. The file is named by the SHA-256, and holds the path.
fs::path trust_folder() { return fs::path(state_folder()) / "trusted"; }

TrustedLibrary library_at(const std::string& path) {
  if (!find_stamp(path)) fail(ErrorCode::kBadRequest, "there is no library {}", path);
  return {fs::weakly_canonical(fs::absolute(path)), sha256_of(read_file(path))};
}

}  // namespace

std::string sha256_of(std::string_view bytes) {
  static const auto kHash = reinterpret_cast<decltype(&SHA256)>(::dlsym(load_on_first_use("libcrypto.so.3"), "SHA256"));
  std::array<unsigned char, SHA256_DIGEST_LENGTH> sum{};
  kHash(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), sum.data());
  return fmt::format("{:02x}", fmt::join(sum, ""));
}

std::vector<std::string> trusted_digests() {
  std::vector<std::string> digests;
  std::error_code none_yet;
  for (const fs::directory_entry& entry : fs::directory_iterator(trust_folder(), none_yet))
    digests.push_back(entry.path().filename());
  std::ranges::sort(digests);
  return digests;
}

void require_trusted(const std::string& path, const std::string& sha256, std::span<const std::string> trusted) {
  if (std::ranges::count(trusted, sha256) > 0) return;
  fail(ErrorCode::kBadRequest,
       "this needs the dataset's plug-in {}, which is a program that you have not trusted. If you do, run:\n"
       "  skimdex trust {}",
       path, shell_quoted(path));
}

bool is_rebuild_by_user(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0 || status.st_uid != ::geteuid() || (status.st_mode & (S_IWGRP | S_IWOTH)) != 0)
    return false;
  return std::ranges::count(trusted_libraries(), fs::weakly_canonical(path).native(), &TrustedLibrary::path) > 0;
}

}  // namespace skimdex::sources

namespace skimdex {

std::vector<TrustedLibrary> trusted_libraries() {
  std::vector<TrustedLibrary> libraries;
  for (const std::string& sha256 : sources::trusted_digests())
    libraries.push_back({read_file(sources::trust_folder() / sha256), sha256});
  return libraries;
}

TrustedLibrary trust_library(const std::string& path) {
  TrustedLibrary library = sources::library_at(path);
  const std::string entry = sources::trust_folder() / library.sha256;
  if (sources::find_stamp(entry) && read_file(entry) == library.path) return library;
  try {
    make_folder(sources::trust_folder());
    sources::fs::permissions(sources::trust_folder(), sources::fs::perms::owner_all);
    write_all(open_file(entry, O_WRONLY | O_CREAT | O_TRUNC), library.path, entry);
  } catch (const std::exception& error) {
    fail(ErrorCode::kFailed, "cannot note that you trust {}: {}. XDG_STATE_HOME may name another folder", path,
         error.what());
  }
  return library;
}

std::uint64_t distrust_library(const std::string& path) {
  const TrustedLibrary now = sources::find_stamp(path)
                                 ? sources::library_at(path)
                                 : TrustedLibrary{sources::fs::weakly_canonical(sources::fs::absolute(path))};
  std::uint64_t builds = 0;
  for (const TrustedLibrary& library : trusted_libraries()) {
    if (library.path == now.path || library.sha256 == now.sha256)
      builds += sources::fs::remove(sources::trust_folder() / library.sha256);
  }
  return builds;
}

}  // namespace skimdex
