#pragma once

#include "expr/binder.h"

namespace skimdex {

/// The place in `definitions` of the one that `node` of a parsed tree names, if it names one.
std::optional<std::size_t> definition_named(const Expr& node, std::span<const Definition> definitions,
                                            const Leaves& leaves);

/// Throws ErrorCode::kBadRequest if the parsed `tree` would be too large or too deep with its definitions written out.
/// It writes none out, so it takes only as long as parsing each once.
void require_bounded_definitions(const Expr& tree, std::string_view source, std::span<const Definition> definitions,
                                 const Leaves& leaves);

}  // namespace skimdex
