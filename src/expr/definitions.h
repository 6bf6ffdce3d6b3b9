// Definitions as users give them, in the form NAME=EXPRESSION.
#pragma once

#include "expr/catalog.h"

namespace skimdex::expr {

/// Throws if `text` has another form, or the name is not a plain one.
Definition parse_definition(std::string_view text);

/// Throws if a branch or label of `earlier` has the definition's name, or its expression is wrong.
void check_definition(const Definition& definition, const Catalog& earlier);

}  // namespace skimdex::expr
