#include "expr/lexer.h"

#include <array>
#include <cctype>
#include <charconv>

#include "base/text.h"

namespace skimdex::expr {
namespace {

constexpr std::array<std::string_view, 9> kPairs = {"&&", "||", "==", "!=", "<=", ">=", "<<", ">>", "**"};
constexpr std::string_view kSingles = "+-*/%^&|!~<>?:,()[]{}.=;";

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool starts_name(char c) { return std::isalpha(static_cast<unsigned char>(c)) != 0 || c == '_'; }
bool continues_name(char c) { return starts_name(c) || is_digit(c) || c == '$'; }

class Lexer {
 public:
  explicit Lexer(std::string_view source) : source_(source) {}

  Token next() {
    // A line may end in a backslash, as in a macro; `@` is TTree::Draw's mark in `@jets.size()` and `jets@.size()`.
    while (std::isspace(static_cast<unsigned char>(peek())) != 0 || (peek() == '\\' && peek(1) == '\n') ||
           (peek() == '@' && (starts_name(peek(1)) || peek(1) == '.'))) {
      ++at_;
    }
    begin_ = at_;
    if (at_ == source_.size()) return finish(TokenKind::kEnd);
    if (is_digit(peek()) || (peek() == '.' && is_digit(peek(1)))) return number();
    if (starts_name(peek())) return name();
    if (peek() == '"' || peek() == '\'') return quoted(TokenKind::kText);
    if (peek() == '`') return quoted(TokenKind::kQuotedName);
    return symbol();
  }

 private:
  [[nodiscard]] char peek(std::uint32_t ahead = 0) const {
    return at_ + ahead < source_.size() ? source_[at_ + ahead] : '\0';
  }

  [[nodiscard]] Token finish(TokenKind kind) const {
    return {kind, source_.substr(begin_, at_ - begin_), {begin_, at_}};
  }

  Token number() {
    const bool is_hex = peek(1) == 'x' || peek(1) == 'X';
    while (continues_name(peek()) || peek() == '.') {
      const bool exponent = !is_hex && (peek() == 'e' || peek() == 'E');
      at_ += exponent && (peek(1) == '+' || peek(1) == '-') ? 2 : 1;
    }
    return finish(TokenKind::kNumber);
  }

  Token name() {
    while (true) {
      while (continues_name(peek())) ++at_;
      // podio numbers branches as in `Muon#0.index`, and flat CAF files have counters such as `rec.slc..length`.
      if ((peek() == '.' && starts_name(peek(1))) || (peek() == '#' && is_digit(peek(1)))) {
        at_ += 1;
      } else if (const auto pair = source_.substr(at_, 2);
                 (pair == "::" || pair == "->" || pair == "..") && starts_name(peek(2))) {
        at_ += 2;
      } else {
        break;
      }
    }
    Token token = finish(TokenKind::kName);
    if (token.text == "and") return {TokenKind::kSymbol, "&&", token.place};
    if (token.text == "or") return {TokenKind::kSymbol, "||", token.place};
    if (token.text == "not" || token.text == "in") token.kind = TokenKind::kSymbol;
    return token;
  }

  Token quoted(TokenKind kind) {
    const char quote = peek();
    for (++at_; peek() != quote; at_ += kind == TokenKind::kText && peek() == '\\' ? 2 : 1) {
      if (at_ >= source_.size()) fail_at(source_, {begin_, begin_ + 1}, "this {} is never closed", quote);
    }
    ++at_;
    return finish(kind);
  }

  Token symbol() {
    const bool is_pair = std::ranges::find(kPairs, source_.substr(at_, 2)) != kPairs.end();
    if (!is_pair && kSingles.find(peek()) == std::string_view::npos) refuse_character();
    at_ += is_pair ? 2 : 1;
    return finish(TokenKind::kSymbol);
  }

  [[noreturn]] void refuse_character() const {
    const Place place{at_, at_ + 1};
    if (static_cast<unsigned char>(peek()) >= 0x80) {
      fail_at(source_, place, "this character is not ASCII; retype quotes, dashes and spaces pasted from a document");
    }
    fail_at(source_, place, "unexpected character; put backticks around a name that holds it");
  }

  std::string_view source_;
  std::uint32_t begin_ = 0;
  std::uint32_t at_ = 0;
};

/// Parses `digits` into `value`. Returns false unless the whole text is one number, and throws if it is out of range.
template <typename T, typename... Base>
bool read_number(std::string_view digits, T& value, const Token& token, std::string_view source, Base... base) {
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value, base...);
  if (error == std::errc::result_out_of_range)
    fail_at(source, token.place, "this number is too large or small to hold");
  return error == std::errc{} && end == digits.data() + digits.size();
}

Expr number_of(const Token& token, std::string_view source) {
  const std::string lowered = lower_case(token.text);
  std::string_view digits = lowered;
  const int base = digits.starts_with("0x") ? 16 : digits.starts_with("0b") ? 2 : 10;
  if (base != 10 || digits.find_first_of(".ef") == std::string_view::npos) {
    if (base != 10) digits.remove_prefix(2);
    digits = digits.substr(0, digits.find_last_not_of("ul") + 1);
    if (std::uint64_t value = 0; read_number(digits, value, token, source, base)) return make_integer(value);
  } else if (digits.ends_with('f')) {
    digits.remove_suffix(1);
    if (float value = 0; read_number(digits, value, token, source))
      return {.kind = Kind::kReal, .cpp_type = Type::kFloat, .real = value};
  } else if (double value = 0; read_number(digits, value, token, source)) {
    return make_real(value);
  }
  fail_at(source, token.place, "this is not a number; write a product with *, and an odd name in backticks");
}

Expr text_of(const Token& token, std::string_view source) {
  constexpr std::string_view kEscapes = "nrt\\\"'";
  constexpr std::string_view kEscaped = "\n\r\t\\\"'";
  Expr literal{.kind = Kind::kText};
  for (std::uint32_t at = token.place.begin + 1; at + 1 < token.place.end; ++at) {
    if (source[at] != '\\') {
      literal.text += source[at];
      continue;
    }
    const std::size_t escape = kEscapes.find(source[++at]);
    if (escape == std::string_view::npos)
      fail_at(source, {at - 1, at + 1}, R"(unknown escape; write \\ for a backslash)");
    literal.text += kEscaped[escape];
  }
  return literal;
}

}  // namespace

std::vector<Token> tokenize(std::string_view source) {
  Lexer lexer(source);
  std::vector<Token> tokens{lexer.next()};
  while (tokens.back().kind != TokenKind::kEnd) tokens.push_back(lexer.next());
  return tokens;
}

bool is_one_name(std::string_view text) {
  if (text.empty() || !starts_name(text[0]) || text.find("->") != std::string_view::npos) return false;
  const Token token = Lexer(text).next();
  return token.kind == TokenKind::kName && token.text.size() == text.size();
}

Expr literal_of(const Token& token, std::string_view source) {
  Expr literal = token.kind == TokenKind::kNumber ? number_of(token, source) : text_of(token, source);
  literal.place = token.place;
  return literal;
}

}  // namespace skimdex::expr
