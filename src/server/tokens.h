// Access tokens. A token file has one line "USER sha256:HASH" for each token.
#pragma once

#include <map>
#include <mutex>
#include <set>

#include "base/source.h"

namespace skimdex::server {

/// Adds a token for `user`, and returns it. Creates the file if it is missing.
std::string add_token(const std::string& path, const std::string& user);
/// Removes the user's tokens, and returns how many there were. Throws if the user has none.
std::uint64_t remove_tokens(const std::string& path, const std::string& user);
/// Returns the users who have a token, sorted and without repeats.
std::vector<std::string> token_users(const std::string& path);

/// Looks tokens up in a token file, which it reads again whenever the file changes. Thread-safe.
class TokenFile {
 public:
  /// The constructor and user_of() throw if the file is missing or has a malformed line.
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
  /// Maps each token's hash to its user.
  std::map<std::string, std::string> users_;
  std::set<std::string> names_;
};

}  // namespace skimdex::server
