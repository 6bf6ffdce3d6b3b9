#pragma once

#include "expr/expr.h"

namespace skimdex {

struct Token {
  enum class Sort : std::uint8_t { kEnd, kNumber, kText, kName, kQuotedName, kSymbol };

  Sort sort = Sort::kEnd;
  /// As typed, quotes included. The words `and` and `or` come as the symbols `&&` and `||`.
  std::string_view text;
  Place place;

  [[nodiscard]] bool is(std::string_view symbol) const { return sort == Sort::kSymbol && text == symbol; }
};

/// The tokens of `source`, which they point into. The last is kEnd.
std::vector<Token> tokenize(std::string_view source);

/// The value of a kNumber or kText token.
Expr literal_of(const Token& token, std::string_view source);

}  // namespace skimdex
