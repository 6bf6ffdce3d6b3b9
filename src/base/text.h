#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace skimdex::inline base {

/// Matches as a shell does, with `*`, `?` and `[...]`. A name always matches itself, even if it has such characters.
bool glob_matches(const std::string& pattern, const std::string& name);

bool any_glob_matches(std::span<const std::string> patterns, const std::string& name);

/// Returns up to three of `known` that `name` could be a typo for, the nearest first.
std::vector<std::string> nearest_names(std::string_view name, std::span<const std::string> known);

/// Returns "; did you mean ...?" with the nearest_names(), or an empty string if there are none.
std::string suggest(std::string_view name, std::span<const std::string> known);

/// Returns "a, b, c", or "a, b and 5 more" if there are more than `max_items`.
std::string join_some(std::span<const std::string> items, std::size_t max_items = 8);

/// Returns the count with its noun: "1 file", "2 files".
std::string counted(std::uint64_t count, std::string_view noun);

/// Parses all of `text` as a Number, or returns nullopt. A floating-point result may be NaN or infinite.
template <typename Number>
std::optional<Number> number_in(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

/// Parses a double as number_in() does, but also accepts a leading plus sign.
inline std::optional<double> real_in(std::string_view text) {
  return number_in<double>(text.substr(text.starts_with('+') && !text.starts_with("+-") ? 1 : 0));
}

/// Parses a non-negative integer, which may be written as 1000000 or 1e6.
std::optional<std::uint64_t> count_in(std::string_view text);

/// Parses a size such as "500M", "2 GB" or "1.5GiB" into bytes.
std::optional<std::uint64_t> size_in(std::string_view text);

/// Quotes `word`, if necessary, so that a POSIX shell reads it as one word.
std::string shell_quoted(std::string_view word);

/// Converts only A to Z, whatever the locale.
std::string lower_case(std::string_view text);

std::string_view trimmed(std::string_view text);

inline std::string_view without_byte_order_mark(std::string_view text) {
  return text.substr(text.starts_with("\xef\xbb\xbf") ? 3 : 0);
}

bool is_utf8(std::string_view text);

/// Returns the content of the file `name` without its byte order mark. Throws if it is binary or UTF-16.
std::string_view utf8_text(std::string_view text, std::string_view name);

/// Splits the result of utf8_text() into trimmed lines.
std::vector<std::string_view> text_lines(std::string_view text, std::string_view name);

}  // namespace skimdex::inline base
