#include "expr/unquoted_names.h"

#include <cctype>

namespace skimdex::expr {
namespace {

/// Searching a longer text for the name of every column would take too long.
constexpr std::size_t kMaxSearchedBytes = 4096;

/// Returns `source` with zeros in place of all that stands in quotes or backticks.
std::string without_quoted_parts(std::string_view source) {
  std::string rest(source);
  char quote = 0;
  for (char& c : rest) {
    const bool is_quoted = quote != 0;
    if (is_quoted ? c == quote : c == '`' || c == '"' || c == '\'') quote = is_quoted ? '\0' : c;
    if (is_quoted) c = '\0';
  }
  return rest;
}

/// Returns where `name` stands in `text`, other than as a part of a longer name.
std::size_t find_whole_name(std::string_view text, std::string_view name) {
  const auto is_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  for (std::size_t at = text.find(name); at != std::string_view::npos; at = text.find(name, at + 1)) {
    const std::size_t end = at + name.size();
    const bool starts_name = at == 0 || (!is_word(text[at - 1]) && text[at - 1] != '.');
    if (starts_name && (end == text.size() || !is_word(text[end]))) return at;
  }
  return std::string_view::npos;
}

}  // namespace

std::optional<UnquotedName> find_unquoted_name(std::string_view source, const Catalog& catalog) {
  std::optional<UnquotedName> longest;
  const std::string text = without_quoted_parts(source.substr(0, kMaxSearchedBytes));
  for (const std::string_view name : catalog.names_needing_backticks()) {
    if (longest && name.size() <= longest->name.size()) continue;
    const std::size_t at = find_whole_name(text, name);
    if (at == std::string_view::npos) continue;
    longest = {std::string(name), {static_cast<std::uint32_t>(at), static_cast<std::uint32_t>(at + name.size())}};
  }
  return longest;
}

Error with_backtick_hint(const Error& error, std::string_view source, const Catalog& catalog) {
  if (error.code() != ErrorCode::kBadRequest) return error;
  const std::optional<UnquotedName> found = find_unquoted_name(source, catalog);
  if (!found) return error;
  std::string message = error.what();
  const std::size_t end = std::min(message.find('\n'), message.size());
  const bool is_question = end > 0 && message[end - 1] == '?';
  message.insert(end, fmt::format("{0} The branch {1} needs backticks: `{1}`", is_question ? "" : ".", found->name));
  return {error.code(), message};
}

}  // namespace skimdex::expr
