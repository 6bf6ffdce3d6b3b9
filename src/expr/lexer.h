#pragma once

#include "expr/expr.h"

namespace skimdex::expr {

enum class TokenKind : std::uint8_t { kEnd, kNumber, kText, kName, kQuotedName, kSymbol };

struct Token {
  TokenKind kind = TokenKind::kEnd;
  /// The token as typed, with its quotes. The words `and` and `or` become the symbols `&&` and `||`.
  std::string_view text;
  Place place;

  [[nodiscard]] bool is(std::string_view symbol) const { return kind == TokenKind::kSymbol && text == symbol; }
  /// Python's keywords stay names, since a branch may be called `lambda`. Their position tells the two apart.
  [[nodiscard]] bool is_word(std::string_view word) const { return kind == TokenKind::kName && text == word; }
};

/// Splits `source` into tokens, which point into it. The last token is kEnd.
std::vector<Token> tokenize(std::string_view source);

/// Returns whether `text` is a single kName token that stands for just that text.
bool is_one_name(std::string_view text);

/// Returns the literal that a kNumber or kText token spells.
Expr literal_of(const Token& token, std::string_view source);

}  // namespace skimdex::expr
