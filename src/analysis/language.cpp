#include "analysis/language.h"

#include "aggregate/fill_sink.h"
#include "base/error_context.h"
#include "base/text.h"

namespace skimdex::analysis {
namespace {

expr::LookupTable lookup_table_of(const Analysis::Table& table) {
  return with_error_context(table.name.origin, [&] {
    if (table.edges.empty() && !table.source.empty()) {
      fail(ErrorCode::kBadRequest, "the table {} names a file, and none is read here; give its `edges` and `values`",
           table.name.text);
    }
    expr::LookupTable own{table.name.text, table.edges, table.values, table.errors};
    own.check();
    return own;
  });
}

}  // namespace

void require_name(const Analysis::Text& name, std::string_view what) {
  const auto is_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  const auto may_follow = [&](char c) { return is_word(c) || c == '.' || c == '-' || c == '+'; };
  with_error_context(name.origin, [&] {
    if (name.text.size() > kMaxTextBytes) fail(ErrorCode::kBadRequest, "a name has at most {} bytes", kMaxTextBytes);
    if (name.text.empty() || !is_word(name.text[0]) || !std::ranges::all_of(name.text, may_follow))
      fail(ErrorCode::kBadRequest, "'{}' cannot name a {}; use letters, digits, _, and after the first also . - +",
           name.text, what);
  });
}

expr::RequestLanguage with_names_of(const Analysis& analysis, expr::RequestLanguage later) {
  expr::RequestLanguage language{.dialect = later.dialect, .tables = std::move(later.tables)};
  std::ranges::transform(analysis.tables, std::back_inserter(language.tables), lookup_table_of);
  for (const auto& [name, expression] : analysis.definitions) {
    with_error_context(expression.origin, [&] { expr::require_plain_name(name, "definition"); });
    language.definitions.push_back({name, std::string(trimmed(expression.text))});
    language.origins.push_back({expression.origin});
  }
  for (const Analysis::Variation& variation : analysis.variations) {
    expr::Variation& own = language.variations.emplace_back();
    for (const auto& [name, expression] : variation.replacements) {
      if (name != aggregate::kWeightName) own.push_back({name, expression.text});
    }
  }
  for (const Analysis::Region& region : analysis.regions) {
    require_name(region.name, "region");
    if (is_its_own_name(region)) continue;
    std::string all;
    for (const Analysis::Text& step : region.steps)
      all += fmt::format("{}passes({})", all.empty() ? "" : " && ", step.text);
    language.definitions.push_back({region.name.text, all.empty() ? "true" : all});
    expr::RequestLanguage::Origin& origin = language.origins.emplace_back(region.name.origin);
    for (const Analysis::Text& step : region.steps) origin.steps.emplace_back(step.text, step.origin);
  }
  std::ranges::move(later.definitions, std::back_inserter(language.definitions));
  return language;
}

}  // namespace skimdex::analysis
