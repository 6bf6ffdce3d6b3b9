#include "logs/line_counter.h"

#include <algorithm>

#include "base/text.h"
#include "logs/matchable_line.h"

namespace skimdex::logs {
namespace {

constexpr std::size_t kMaxCounterBytes = 8 << 20;

RE2::Options regex_options(bool ignores_case) {
  RE2::Options options(RE2::Quiet);
  options.set_case_sensitive(!ignores_case);
  return options;
}

void require_valid(const RE2& regex) {
  if (regex.pattern().empty()) fail(ErrorCode::kBadRequest, "a keyword or regular expression must not be empty");
  if (!regex.ok())
    fail(ErrorCode::kBadRequest, "the regular expression {} is wrong: {}", regex.pattern(), regex.error());
}

/// Calls `visitor(line, whole)` for each line, without and with its line end.
template <typename Visitor>
void for_each_line(std::string_view lines, const Visitor& visitor) {
  while (!lines.empty()) {
    const std::string_view whole = lines.substr(0, std::min(lines.find('\n'), lines.size() - 1) + 1);
    std::string_view line = whole;
    for (const char end : {'\n', '\r'}) line.remove_suffix(line.ends_with(end) ? 1 : 0);
    visitor(line, whole);
    lines.remove_prefix(whole.size());
  }
}

/// Calls `visitor` for each non-empty match. Returns true if there was any match, even an empty one.
template <typename Visitor>
bool for_each_match(const RE2& regex, std::string_view bytes, const Visitor& visitor) {
  const MatchableLine matchable(bytes);
  const std::string_view line = matchable.text();
  bool has_matched = false;
  std::string_view match;
  for (std::size_t at = 0; at <= line.size() && regex.Match(line, at, line.size(), RE2::UNANCHORED, &match, 1);) {
    has_matched = true;
    if (!match.empty()) visitor(matchable.original(match));
    at = match.begin() - line.begin() + std::max<std::size_t>(match.size(), 1);
  }
  return has_matched;
}

bool is_in_word(char c) {
  return (c & 0x80) != 0 || (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '_';
}

std::vector<std::string> all_in_lower_case(std::vector<std::string> words) {
  for (std::string& word : words) word = lower_case(word);
  return words;
}

bool is_printable_ascii(std::string_view word) {
  return std::ranges::all_of(word, [](char c) { return c >= ' ' && c <= '~'; });
}

/// The Kelvin sign and the long s are the only non-ASCII characters that case-fold to ASCII letters.
bool has_non_ascii_case_variant(std::string_view text) {
  return text.find("\u212a") != std::string_view::npos || text.find("\u017f") != std::string_view::npos;
}

}  // namespace

LineCounter::LineCounter(const LogQuery& query, Sink sink)
    : query_(query),
      sink_(std::move(sink)),
      keywords_(query.ignores_case ? all_in_lower_case(query.keywords) : query.keywords),
      has_ascii_keywords_(std::ranges::all_of(query.keywords, is_printable_ascii)) {
  if (query.top > 0 && (!query.keywords.empty() || query.regexes.size() > 1))
    fail(ErrorCode::kBadRequest, "--top takes no keyword, and at most one regular expression");
  const RE2::Options options = regex_options(query.ignores_case);
  for (std::size_t i = 0; query.ignores_case && i < query.keywords.size(); ++i)
    require_valid(regexes_.emplace_back(RE2::QuoteMeta(query.keywords[i]), options));
  for (const std::string& regex : query.regexes) require_valid(regexes_.emplace_back(regex, options));
  if (query.capture.empty()) return;
  require_valid(capture_.emplace(query.capture, options));
  if (capture_->NumberOfCapturingGroups() == 0)
    fail(ErrorCode::kBadRequest, "put brackets around what {} is to capture, as in (?P<level>[A-Z]+)", query.capture);
}

std::vector<std::string> LineCounter::fields() const {
  const int count = capture_ ? capture_->NumberOfCapturingGroups() : 0;
  std::vector<std::string> names;
  for (int i = 1; i <= count; ++i) {
    const std::map<int, std::string>& named = capture_->CapturingGroupNames();
    names.push_back(named.contains(i) ? named.at(i) : count == 1 ? "group" : fmt::format("group{}", i));
  }
  return names;
}

LineCounter::Entry& LineCounter::entry(std::string_view group, std::string_view item) {
  const auto [found, is_new] = entries_.try_emplace(key_.assign(group).append(item));
  if (is_new) held_bytes_ += key_.size() + 2 * sizeof(*found);
  return found->second;
}

void LineCounter::count_words(const std::string& group, std::string_view lines) {
  const auto note = [&](std::string_view word) {
    Entry& own = query_.ignores_case ? entry(group, lower_case(word)) : entry(group, word);
    own.count += {std::exchange(own.last_line, line_number_) == line_number_ ? 0U : 1U, 1};
  };
  for_each_line(lines, [&](std::string_view line, std::string_view) {
    ++line_number_;
    if (!regexes_.empty()) return static_cast<void>(for_each_match(regexes_[0], line, note));
    for (const auto* at = line.begin(); (at = std::find_if(at, line.end(), is_in_word)) != line.end();) {
      const std::string_view word(at, std::find_if_not(at, line.end(), is_in_word));
      if (std::ranges::any_of(word, [](char c) { return c < '0' || c > '9'; })) note(word);
      at = word.end();
    }
  });
}

void LineCounter::count_group(const std::string& group, std::string_view lines) {
  if (query_.top > 0) return count_words(group, lines);
  std::vector<LogCount> counts(query_.keywords.size() + query_.regexes.size());
  LogCount& own = entry(group, "").count;
  if (counts.empty()) for_each_line(lines, [&](std::string_view, std::string_view) { ++own.lines; });
  const bool folds_ascii =
      query_.ignores_case && !query_.keywords.empty() && has_ascii_keywords_ && !has_non_ascii_case_variant(lines);
  if (!query_.ignores_case) keywords_.count(lines, counts);
  if (folds_ascii) keywords_.count(lower_case(lines), counts);
  for (std::size_t i = folds_ascii ? query_.keywords.size() : 0; i < regexes_.size(); ++i) {
    LogCount& count = counts[counts.size() - regexes_.size() + i];
    for_each_line(lines, [&](std::string_view line, std::string_view) {
      count.lines += for_each_match(regexes_[i], line, [&](std::string_view) { ++count.occurrences; }) ? 1 : 0;
    });
  }
  for (std::size_t i = 0; i < counts.size(); ++i) {
    if (counts[i].lines > 0) entry(group, std::to_string(i)).count += counts[i];
  }
}

void LineCounter::count(std::uint64_t file, std::string_view lines) {
  if (held_bytes_ > kMaxCounterBytes) flush();
  const std::string start = query_.by_file ? fmt::format("{:012}\n", file) : "";
  if (!capture_) return count_group(start, lines);
  absl::flat_hash_map<std::string, std::string> groups;
  std::vector<std::string_view> parts(capture_->NumberOfCapturingGroups() + 1);
  std::string group;
  for_each_line(lines, [&](std::string_view bytes, std::string_view whole) {
    const MatchableLine matchable(bytes);
    const std::string_view line = matchable.text();
    const bool has_matched =
        capture_->Match(line, 0, line.size(), RE2::UNANCHORED, parts.data(), static_cast<int>(parts.size()));
    group = start;
    for (std::size_t i = 1; i < parts.size(); ++i)
      (has_matched && parts[i].data() != nullptr ? group.append("=").append(matchable.original(parts[i])) : group) +=
          '\n';
    groups[group] += whole;
  });
  for (const auto& [key, own] : groups) count_group(key, own);
}

void LineCounter::flush() {
  KeyedCounts counts;
  counts.reserve(entries_.size());
  for (const auto& [key, own] : entries_) counts.push_back({key, own.count});
  entries_.clear();
  held_bytes_ = 0;
  sink_(std::move(counts));
}

}  // namespace skimdex::logs
