#include "request.h"

#include <charconv>

#include "base/fail.h"
#include "base/text.h"

namespace skimdex::cli {
namespace {

template <typename Number>
bool parse(std::string_view text, Number& number) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end();
}

Shard shard_in(std::string_view text) {
  const std::size_t slash = text.find('/');
  Shard shard;
  if (slash == std::string_view::npos || !parse(trimmed(text.substr(0, slash)), shard.index) ||
      !parse(trimmed(text.substr(slash + 1)), shard.count)) {
    fail(ErrorCode::kBadRequest, "--shard takes I/N, such as 0/20, and not '{}'", text);
  }
  return shard;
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

IndexOptions index_options(const Request& request) {
  IndexOptions options{request.tree,
                       split_lists(request.index.tags),
                       request.index.definitions,
                       split_lists(request.index.ids),
                       request.profile,
                       {},
                       request.index.friends};
  for (const std::string_view text : request.labels) {
    const std::size_t equals = std::min(text.find('='), text.size());
    const bool is_removal = text.starts_with('!');
    const std::string_view name = trimmed(is_removal ? text.substr(1) : text.substr(0, equals));
    const std::string_view value = is_removal ? "" : trimmed(text.substr(std::min(equals + 1, text.size())));
    if (!is_removal && value.empty())
      fail(ErrorCode::kBadRequest, "--label takes NAME=VALUE, or !NAME to remove one, and not '{}'", text);
    if (!options.labels.emplace(name, value).second) fail(ErrorCode::kBadRequest, "the label {} is given twice", name);
  }
  return options;
}

Cut cut_of(const Request& request, const std::string& text) {
  Cut cut(text);
  if (request.shard) cut.shard = shard_in(*request.shard);
  if (request.mask || request.data_mask) cut.mask = read_mask(request.mask ? *request.mask : *request.data_mask);
  cut.masks_only_data = request.masks_only_data || request.data_mask;
  return cut;
}

Format row_format(const Request& request) {
  const std::string name = request.format.empty() ? lower_case(request.skim.output) : "." + request.format;
  return name.ends_with(".csv") ? Format::kCsv : name.ends_with(".jsonl") ? Format::kJsonLines : Format::kTable;
}

}  // namespace skimdex::cli
