#include "base/text.h"

#include <fmt/ranges.h>
#include <fnmatch.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <locale>
#include <numeric>

#include "base/fail.h"

namespace skimdex::inline base {
namespace {

/// Returns the number of edits that turn `a` into `b`. Swapping two adjacent characters counts as one.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> previous(b.size() + 1);
  std::vector<std::size_t> current(b.size() + 1);
  std::iota(current.begin(), current.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    older.swap(previous);
    previous.swap(current);
    current[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      current[j] = std::min({previous[j] + 1, current[j - 1] + 1, previous[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      const bool swapped = i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1];
      if (swapped) current[j] = std::min(current[j], older[j - 2] + 1);
    }
  }
  return current.back();
}

}  // namespace

bool glob_matches(const std::string& pattern, const std::string& name) {
  return pattern == name || ::fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

bool any_glob_matches(std::span<const std::string> patterns, const std::string& name) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) { return glob_matches(pattern, name); });
}

std::string suggest(std::string_view name, std::span<const std::string> known) {
  const std::vector<std::string> nearest = nearest_names(name, known);
  return nearest.empty() ? "" : fmt::format("; did you mean {}?", join_some(nearest));
}

std::vector<std::string> nearest_names(std::string_view name, std::span<const std::string> known) {
  const std::string wanted = lower_case(name);
  const std::size_t allowed = std::max<std::size_t>(1, (wanted.size() + 1) / 3);
  std::vector<std::pair<std::size_t, std::string>> ranked;
  for (const std::string& candidate : known) {
    const std::string lowered = lower_case(candidate);
    const bool near_in_length = wanted.size() <= lowered.size() + allowed && lowered.size() <= wanted.size() + allowed;
    const std::size_t distance = near_in_length ? edit_distance(wanted, lowered) : allowed + 1;
    if (distance <= allowed || (wanted.size() >= 3 && lowered.find(wanted) != std::string::npos)) {
      ranked.emplace_back(distance, candidate);
    }
  }
  std::ranges::sort(ranked);
  ranked.erase(std::unique(ranked.begin(), ranked.end()), ranked.end());
  std::vector<std::string> nearest;
  for (std::size_t i = 0; i < std::min<std::size_t>(3, ranked.size()); ++i) nearest.push_back(ranked[i].second);
  return nearest;
}

std::string join_some(std::span<const std::string> items, std::size_t max_items) {
  if (items.size() <= max_items) return fmt::format("{}", fmt::join(items, ", "));
  return fmt::format("{} and {} more", fmt::join(items.first(max_items), ", "), items.size() - max_items);
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::optional<std::uint64_t> count_in(std::string_view text) {
  if (const auto whole = number_in<std::uint64_t>(text)) return whole;
  const double real = number_in<double>(text).value_or(-1);
  return real >= 0 && real <= 0x1p53 && real == std::floor(real) ? std::optional<std::uint64_t>(real) : std::nullopt;
}

std::optional<std::uint64_t> size_in(std::string_view text) {
  double size = -1;
  std::string unit = lower_case(trimmed({std::from_chars(text.begin(), text.end(), size).ptr, text.end()}));
  if (unit.ends_with('b')) unit.pop_back();
  const bool is_binary = unit.size() == 2 && unit.back() == 'i';
  const std::size_t power = unit.empty() ? 0 : std::string_view("kmgt").find(unit[0]) + 1;
  size *= std::pow(is_binary ? 1024.0 : 1000.0, static_cast<double>(power));
  if (!(size >= 0 && size < 1e18) || unit.size() != (power == 0 ? 0U : is_binary ? 2U : 1U)) return std::nullopt;
  return static_cast<std::uint64_t>(size);
}

std::string shell_quoted(std::string_view word) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("_-./,:@=+").find(c) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return std::string(word);
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

std::string lower_case(std::string_view text) {
  std::string lowered(text);
  for (char& c : lowered) c = static_cast<char>(c >= 'A' && c <= 'Z' ? c | 0x20 : c);
  return lowered;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kBlanks = " \t\r\n";
  const std::size_t first = text.find_first_not_of(kBlanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kBlanks) - first + 1);
}

bool is_utf8(std::string_view text) {
  const auto& utf8 = std::use_facet<std::codecvt<char32_t, char8_t, std::mbstate_t>>(std::locale::classic());
  const auto* start = reinterpret_cast<const char8_t*>(text.data());
  std::mbstate_t state{};
  return std::cmp_equal(utf8.length(state, start, start + text.size(), text.size()), text.size());
}

std::string_view utf8_text(std::string_view text, std::string_view name) {
  if (text.find('\0') != std::string_view::npos)
    fail(ErrorCode::kBadRequest, "{} is binary or UTF-16; save it as UTF-8 text", name);
  return without_byte_order_mark(text);
}

std::vector<std::string_view> text_lines(std::string_view text, std::string_view name) {
  text = utf8_text(text, name);
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
    lines.push_back(trimmed(text.substr(0, end)));
    text.remove_prefix(std::min(text.size(), end + (text.substr(end, 2) == "\r\n" ? 2 : 1)));
  }
  return lines;
}

}  // namespace skimdex::inline base
