#include "base/environment.h"

#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/fail.h"
#include "base/text.h"

namespace skimdex::inline base {

std::string env_variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

unsigned env_number(const char* name, unsigned by_default, unsigned max) {
  const std::string text = env_variable(name);
  if (text.empty()) return by_default;
  const unsigned number = number_in<unsigned>(text).value_or(0);
  if (number == 0 || number > max)
    fail(ErrorCode::kBadRequest, "{} is '{}', and must be a whole number from 1 to {}", name, text, max);
  return number;
}

std::string state_folder() {
  if (const std::string given = env_variable("XDG_STATE_HOME"); given.starts_with('/')) return given + "/skimdex";
  std::string home = env_variable("HOME");
  passwd user{};
  passwd* found = nullptr;
  std::array<char, 16384> texts{};
  if (home.empty() && ::getpwuid_r(::geteuid(), &user, texts.data(), texts.size(), &found) == 0 && found != nullptr)
    home = user.pw_dir;
  return home + "/.local/state/skimdex";
}

std::string env_credential(const char* name) { return checked_credential(env_variable(name), name); }

std::string checked_credential(std::string_view text, std::string_view origin) {
  text = trimmed(text);
  if (!std::ranges::all_of(text, [](char c) { return c > ' ' && c <= '~'; }))
    fail(ErrorCode::kBadRequest, "{} holds blanks or other characters that no token has", origin);
  return std::string(text);
}

}  // namespace skimdex::inline base
