// A file of tokens has a line "USER sha256:HASH" for each.
#pragma once

#include <map>
#include <mutex>
#include <set>

#include "base/source.h"

namespace skimdex::server {

/// Returns the new token. Makes the file if need be.
std::string add_token(const std::string& path, const std::string& user);
/// Returns their number. Throws if the user has none.
std::uint64_t remove_tokens(const std::string& path, const std::string& user);
/// Sorted, each once.
std::vector<std::string> token_users(const std::string& path);

/// Follows the changes of the file. Thread-safe.
class TokenFile {
 public:
  /// This and user_of() throw if the file is missing or has a wrong line.
  explicit TokenFile(std::string path);

  std::optional<std::string> user_of(std::string_view token);

  struct Listing {
    /// Whether the user has a token, or had one when the file could last be read.
    bool has_user = false;
    bool is_readable = false;
  };
  Listing look_up(const std::string& user);

 private:
  void refresh();

  std::string path_;
  std::mutex mutex_;
  std::optional<FileStamp> stamp_;
  /// By hash.
  std::map<std::string, std::string> users_;
  std::set<std::string> names_;
};

}  // namespace skimdex::server
