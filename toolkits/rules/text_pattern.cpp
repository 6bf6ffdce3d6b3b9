#include "rules/text_pattern.h"

#include "base/text.h"
#include "records/field.h"

namespace skimdex::rules {
namespace {

constexpr std::size_t kMaxFilledBytes = 1 << 20;

TextPattern::Placeholder parse_placeholder(std::string_view name) {
  const std::size_t form = name.rfind(":.");
  if (form == std::string_view::npos) return {std::string(name)};
  if (name.size() != form + 4 || name.back() != 'f' || std::isdigit(static_cast<unsigned char>(name[form + 2])) == 0)
    fail(ErrorCode::kBadRequest, "in {{{}}}, the only form is :.2f, with one digit", name);
  return {std::string(name.substr(0, form)), name[form + 2] - '0'};
}

}  // namespace

TextPattern::TextPattern(std::string_view text) {
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    const bool is_brace = c == '{' || c == '}';
    if (!is_brace || text.substr(at + 1).starts_with(c)) {
      (placeholders_.empty() ? start_ : placeholders_.back().text_after) += c;
      at += is_brace ? 1 : 0;
      continue;
    }
    const std::size_t end = text.find_first_of("{}\"", at + 1);
    const std::string_view name = trimmed(text.substr(at + 1, end - at - 1));
    if (c == '}' || end == std::string_view::npos || text[end] != '}' || name.empty())
      fail(ErrorCode::kBadRequest, "braces go around the name of a field; for a plain one, write {{{{ or }}}}");
    placeholders_.push_back(parse_placeholder(name));
    at = end;
  }
}

std::string TextPattern::filled(const Lookup& lookup, Escape escape) const {
  std::string text = start_;
  for (const Placeholder& placeholder : placeholders_) {
    const std::optional<FieldValue> value = lookup(placeholder.name);
    const std::optional<double> real = value && placeholder.decimals ? records::real_of(*value) : std::nullopt;
    const std::string own = real    ? fmt::format("{:.{}f}", *real, *placeholder.decimals)
                            : value ? records::plain_text(*value)
                                    : "{" + placeholder.name + "}";
    text.append(escape != nullptr ? escape(own) : own).append(placeholder.text_after);
    if (text.size() > kMaxFilledBytes) return text.substr(0, kMaxFilledBytes) + "...";
  }
  return text;
}

}  // namespace skimdex::rules
