#include "server/tokens.h"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <openssl/rand.h>
#include <openssl/sha.h>
#include <sys/file.h>

#include <array>

#include "base/file.h"
#include "base/text.h"
#include "sources/sources.h"

namespace skimdex::server {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kHashPrefix = "sha256:";
constexpr std::size_t kHashDigits = 2 * std::size_t{SHA256_DIGEST_LENGTH};

/// A token is 256 random bits, so it needs neither salt nor a slow hash.
std::string hash_of(std::string_view token) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> hash{};
  SHA256(reinterpret_cast<const unsigned char*>(token.data()), token.size(), hash.data());
  return fmt::format("{}{:02x}", kHashPrefix, fmt::join(hash, ""));
}

bool is_user_name(std::string_view name) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '-' || c == '.' || c == '@';
  };
  return !name.empty() && std::ranges::all_of(name, is_plain);
}

/// One line of a token file. For a comment or an empty line, only `text` is set.
struct Line {
  std::string text;
  std::string user;
  std::string hash;
};

std::vector<Line> read_lines(const std::string& path) {
  const std::string text = read_named_file(path);
  std::vector<Line> lines;
  for (const std::string_view whole : text_lines(text, path)) {
    Line& line = lines.emplace_back(std::string(whole));
    if (whole.empty() || whole.starts_with('#')) continue;
    line.user = whole.substr(0, whole.find_first_of(" \t"));
    line.hash = lower_case(trimmed(whole.substr(line.user.size())));
    if (!is_user_name(line.user) || !line.hash.starts_with(kHashPrefix) ||
        line.hash.size() != kHashPrefix.size() + kHashDigits ||
        line.hash.find_first_not_of("0123456789abcdef", kHashPrefix.size()) != std::string::npos) {
      fail(ErrorCode::kBadRequest, "line {} of {} is not USER sha256:HASH; `skimdex token add` writes such lines",
           lines.size(), path);
    }
  }
  return lines;
}

/// Rewrites the file atomically and under a lock, so a server never sees half of it, and no edit undoes another.
void edit(const std::string& name, const std::function<void(std::vector<Line>&)>& change) {
  const fs::path path = fs::weakly_canonical(fs::absolute(name));
  const Descriptor folder = open_file(path.parent_path(), O_RDONLY | O_DIRECTORY);
  ::flock(folder.number(), LOCK_EX);
  const bool is_new = !fs::exists(path);
  std::vector<Line> lines = is_new ? std::vector<Line>() : read_lines(name);
  while (!lines.empty() && lines.back().text.empty()) lines.pop_back();
  change(lines);
  std::string text;
  for (const Line& line : lines) text += line.text + "\n";
  const ScratchFolder scratch(path.parent_path());
  const fs::path draft = scratch.path() / "tokens";
  write_all(open_file(draft, O_WRONLY | O_CREAT), text, name);
  fs::permissions(draft, is_new ? fs::perms::owner_read | fs::perms::owner_write : fs::status(path).permissions());
  publish_file(draft, path, true);
}

}  // namespace

std::string add_token(const std::string& path, const std::string& user) {
  if (!is_user_name(user))
    fail(ErrorCode::kBadRequest, "'{}' cannot name a user; use letters, digits, _, -, . and @", user);
  std::array<unsigned char, 32> secret{};
  if (RAND_bytes(secret.data(), secret.size()) != 1) fail(ErrorCode::kFailed, "the system gave no random bytes");
  std::string token = fmt::format("skx_{:02x}", fmt::join(secret, ""));
  edit(path, [&](std::vector<Line>& lines) { lines.push_back({user + " " + hash_of(token)}); });
  return token;
}

std::uint64_t remove_tokens(const std::string& path, const std::string& user) {
  std::uint64_t removed = 0;
  edit(path, [&](std::vector<Line>& lines) {
    removed = std::erase_if(lines, [&](const Line& line) { return !user.empty() && line.user == user; });
    if (removed == 0) fail(ErrorCode::kBadRequest, "{} has no token of {}", path, user);
  });
  return removed;
}

std::vector<std::string> token_users(const std::string& path) {
  std::set<std::string> users;
  for (const Line& line : read_lines(path)) users.insert(line.user);
  users.erase("");
  return {users.begin(), users.end()};
}

TokenFile::TokenFile(std::string path) : path_(std::move(path)) { refresh(); }

void TokenFile::refresh() {
  const std::optional<FileStamp> stamp = sources::find_stamp(path_);
  if (stamp && stamp == stamp_) return;
  if (!stamp) fail(ErrorCode::kBadRequest, "there is no file {}; `skimdex token add` makes it", path_);
  std::map<std::string, std::string> users;
  for (const Line& line : read_lines(path_)) {
    if (!line.user.empty()) users.emplace(line.hash, line.user);
  }
  users_ = std::move(users);
  names_.clear();
  for (const auto& [hash, user] : users_) names_.insert(user);
  stamp_ = stamp;
}

std::optional<std::string> TokenFile::user_of(std::string_view token) {
  const std::string hash = hash_of(token);
  const std::scoped_lock lock(mutex_);
  refresh();
  const auto found = users_.find(hash);
  return found == users_.end() ? std::nullopt : std::optional(found->second);
}

TokenFile::Listing TokenFile::look_up(const std::string& user) {
  const std::scoped_lock lock(mutex_);
  try {
    refresh();
  } catch (const Error&) {
    return {names_.contains(user), false};
  }
  return {names_.contains(user), true};
}

}  // namespace skimdex::server
