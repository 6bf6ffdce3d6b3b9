#include "expr/definitions.h"

#include "base/text.h"
#include "expr/binder.h"
#include "expr/request_language.h"

namespace skimdex::expr {

Definition parse_definition(std::string_view text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string::npos || text.substr(equals).starts_with("==")) {
    fail(ErrorCode::kBadRequest, "a definition is NAME=EXPRESSION, and '{}' is not", text);
  }
  Definition definition{std::string(trimmed(text.substr(0, equals))), std::string(trimmed(text.substr(equals + 1)))};
  require_plain_name(definition.name, "definition");
  return definition;
}

RequestLanguage RequestLanguage::parse(const std::vector<std::string>& definitions, std::string_view dialect) {
  RequestLanguage language{.dialect = dialect_named(dialect)};
  std::ranges::transform(definitions, std::back_inserter(language.definitions), parse_definition);
  return language;
}

void check_definition(const Definition& definition, const Catalog& earlier) {
  const bool is_label = earlier.label(definition.name) != nullptr;
  const std::vector<const ColumnInfo*> branches = earlier.forms(definition.name);
  const auto has_values = [](const ColumnInfo* form) { return form->type != Type::kOpaque; };
  // Other objects may take the place of stored ones.
  if (is_label || std::ranges::any_of(branches, has_values) ||
      (!branches.empty() && !names_objects(definition.expression, earlier))) {
    fail(ErrorCode::kBadRequest, "{} is a {} already; define another name", definition.name,
         is_label ? "label" : "branch");
  }
  try {
    if (!names_objects(definition.expression, earlier)) compile(definition.expression, earlier);
  } catch (const Error& error) {
    fail(error.code(), "in the definition of {}: {}", definition.name, error.what());
  }
}

}  // namespace skimdex::expr
