#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace skimdex {

/// Shell-style matching with `*`, `?` and `[...]`. A name always matches itself, whatever it holds.
bool glob_matches(const std::string& pattern, const std::string& name);

bool any_glob_matches(std::span<const std::string> patterns, const std::string& name);

/// Up to three of `known` that `name` could be a slip for, the nearest first.
std::vector<std::string> nearest_names(std::string_view name, std::span<const std::string> known);

/// "; did you mean ...?" with those, or nothing.
std::string suggest(std::string_view name, std::span<const std::string> known);

/// "a, b, c", or "a, b and 5 more" when there are more than `most`.
std::string join_some(std::span<const std::string> items, std::size_t most = 8);

/// "1 file", "2 files".
std::string counted(std::uint64_t count, std::string_view noun);

/// Nothing unless all of `text` is such a number. A real may be NaN or infinite.
template <typename Number>
std::optional<Number> number_in(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

/// The same for a real as people type it, which may have a plus sign.
inline std::optional<double> real_in(std::string_view text) {
  return number_in<double>(text.substr(text.starts_with('+') && !text.starts_with("+-") ? 1 : 0));
}

/// From 0 up, and written as 1000000 or 1e6.
std::optional<std::uint64_t> count_in(std::string_view text);

/// The bytes of a size such as "500M", "2 GB" or "1.5GiB".
std::optional<std::uint64_t> size_in(std::string_view text);

/// `word` as one word of a POSIX shell command.
std::string shell_quoted(std::string_view word);

/// Of A to Z alone, whatever the locale.
std::string lower_case(std::string_view text);

/// `text` without blanks, tabs and line ends at either end.
std::string_view trimmed(std::string_view text);

inline std::string_view without_byte_order_mark(std::string_view text) {
  return text.substr(text.starts_with("\xef\xbb\xbf") ? 3 : 0);
}

/// The same for a whole file. `name` is for the error on binary content.
std::string_view utf8_text(std::string_view text, std::string_view name);

/// The lines of such a text, trimmed.
std::vector<std::string_view> text_lines(std::string_view text, std::string_view name);

}  // namespace skimdex
