#include "dataset/typed_lists.h"

#include <charconv>

#include "base/fail.h"
#include "base/text.h"

namespace skimdex {
namespace {

template <typename Number>
bool parse(std::string_view text, Number& number) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end();
}

}  // namespace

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
      depth += c == '(' || c == '[' ? 1 : c == ')' || c == ']' ? -1 : 0;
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
    if (!parse(std::string_view(item).substr(item[0] == '+' ? 1 : 0), numbers.emplace_back())) {
      fail(ErrorCode::kBadRequest, "{} takes numbers with commas between them, and not '{}'", option, item);
    }
  }
  return numbers;
}

Shard shard_in(std::string_view text, std::string_view option) {
  const std::size_t slash = text.find('/');
  Shard shard;
  if (slash == std::string_view::npos || !parse(trimmed(text.substr(0, slash)), shard.index) ||
      !parse(trimmed(text.substr(slash + 1)), shard.count)) {
    fail(ErrorCode::kBadRequest, "{} takes I/N, such as 0/20, and not '{}'", option, text);
  }
  return shard;
}

}  // namespace skimdex
