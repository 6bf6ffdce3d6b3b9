#include "verbs/option_texts.h"

#include "base/fail.h"
#include "base/option_lists.h"
#include "base/text.h"

namespace skimdex::verbs {

NamedCut parse_named_cut(const std::string& text, Cut cut, std::string_view option) {
  const std::size_t equals = text.find('=');
  if (equals == std::string::npos || text[equals + 1] == '=')
    fail(ErrorCode::kBadRequest, "{} takes NAME=CUT, and not {}", option, text);
  cut.text = text.substr(equals + 1);
  return {std::string(trimmed(std::string_view(text).substr(0, equals))), std::move(cut)};
}

SplitOptions parse_split(const std::string& text, std::string_view option) {
  if (text == "file") return {};
  if (std::isalpha(static_cast<unsigned char>(text[0])) != 0 || text[0] == '_') return {.labels = split_lists({text})};
  const std::uint64_t bytes = size_in(text).value_or(0);
  if (bytes == 0)
    fail(ErrorCode::kBadRequest, "{} takes `file`, labels, or a size such as 500M or 2G, and not '{}'", option, text);
  return {bytes};
}

Presence parse_presence(std::string_view text) {
  if (text == "both") return Presence::kInBoth;
  if (text == "first") return Presence::kOnlyInFirst;
  if (text == "second") return Presence::kOnlyInSecond;
  fail(ErrorCode::kBadRequest, "show takes both, first or second, and not '{}'", text);
}

void require_ids(const Dataset& dataset) {
  if (dataset.info().ids.empty())
    fail(ErrorCode::kBadRequest, "no columns are known to hold ids; name them with `skimdex index DATASET --id`");
}

std::string id_lines(const Rows& rows, std::size_t first, std::size_t end) {
  std::string text;
  for (std::size_t row = first; row < std::min(end, rows.size()); ++row) {
    for (std::size_t column = 2; column < rows.columns().size(); ++column) {
      const Cell cell = rows.at(row, column);
      if (const auto* number = std::get_if<std::int64_t>(&cell)) {
        text += fmt::format_int(*number).c_str();
      } else if (const auto* large = std::get_if<std::uint64_t>(&cell)) {
        text += fmt::format_int(*large).c_str();
      } else {
        fail(ErrorCode::kUnsupported, "entry {} of {} has no whole number in {}",
             std::get<std::int64_t>(rows.at(row, 1)), std::get<std::string_view>(rows.at(row, 0)),
             rows.columns()[column]);
      }
      text += column + 1 < rows.columns().size() ? ':' : '\n';
    }
  }
  return text;
}

}  // namespace skimdex::verbs
