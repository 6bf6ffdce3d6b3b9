#include "base/option_lists.h"

#include "base/fail.h"
#include "base/text.h"

namespace skimdex::inline base {

std::vector<std::string> split_lists(const std::vector<std::string>& lists) {
  std::vector<std::string> items;
  const auto add = [&](std::string_view item) {
    if (!trimmed(item).empty()) items.emplace_back(trimmed(item));
  };
  for (const std::string_view list : lists) {
    int depth = 0;
    char quote = 0;
    std::size_t begin = 0;
    for (std::size_t i = 0; i < list.size(); ++i) {
      const char c = list[i];
      if (quote != 0 || c == '"' || c == '\'' || c == '`') {
        quote = quote == 0 ? c : quote == c ? '\0' : quote;
        continue;
      }
      depth += c == '(' || c == '[' || c == '{' ? 1 : c == ')' || c == ']' || c == '}' ? -1 : 0;
      if (c != ',' || depth > 0) continue;
      add(list.substr(begin, i - begin));
      begin = i + 1;
    }
    add(list.substr(begin));
  }
  if (items.empty() && !lists.empty()) fail(ErrorCode::kBadRequest, "a list of names is empty");
  return items;
}

std::vector<double> numbers_in(const std::vector<std::string>& lists, std::string_view option) {
  std::vector<double> numbers;
  for (const std::string& item : split_lists(lists)) {
    const std::optional<double> number = real_in(item);
    if (!number) fail(ErrorCode::kBadRequest, "{} takes numbers with commas between them, and not '{}'", option, item);
    numbers.push_back(*number);
  }
  return numbers;
}

Shard shard_in(std::string_view text, std::string_view option) {
  const std::size_t slash = text.find('/');
  const auto index = number_in<std::uint64_t>(trimmed(text.substr(0, slash)));
  const auto count = number_in<std::uint64_t>(trimmed(text.substr(slash + 1)));
  if (slash == std::string_view::npos || !index || !count)
    fail(ErrorCode::kBadRequest, "{} takes I/N, such as 0/20, and not '{}'", option, text);
  return {*index, *count};
}

}  // namespace skimdex::inline base
