#include "expr/parser.h"

#include <array>

#include "expr/lexer.h"

namespace skimdex::expr {
namespace {

enum Level : std::uint8_t { kOrs, kAnds, kBitOrs, kBitAnds, kComparisons, kShifts, kSums, kProducts, kOperands };

struct Infix {
  std::string_view symbol;
  Level level;
  Op op;
};

constexpr std::array<Infix, 19> kInfixes = {{
    {"||", kOrs, Op::kOr},
    {"&&", kAnds, Op::kAnd},
    {"|", kBitOrs, Op::kBitOr},
    {"&", kBitAnds, Op::kBitAnd},
    {"==", kComparisons, Op::kEqual},
    {"!=", kComparisons, Op::kNotEqual},
    {"<", kComparisons, Op::kLess},
    {"<=", kComparisons, Op::kLessEqual},
    {">", kComparisons, Op::kGreater},
    {">=", kComparisons, Op::kGreaterEqual},
    {"in", kComparisons, Op::kIn},
    {"not", kComparisons, Op::kNot},
    {"<<", kShifts, Op::kShiftLeft},
    {">>", kShifts, Op::kShiftRight},
    {"+", kSums, Op::kAdd},
    {"-", kSums, Op::kSubtract},
    {"*", kProducts, Op::kMultiply},
    {"/", kProducts, Op::kDivide},
    {"%", kProducts, Op::kRemainder},
}};

constexpr std::array<std::string_view, 4> kCasts = {"int", "long", "float", "double"};

bool chain_together(Op a, Op b) {
  const auto rises = [](Op op) { return op == Op::kLess || op == Op::kLessEqual; };
  const auto falls = [](Op op) { return op == Op::kGreater || op == Op::kGreaterEqual; };
  return (rises(a) && rises(b)) || (falls(a) && falls(b));
}

/// A run of operators of equal precedence makes one node, so a tree is only as deep as its text is nested.
class Parser {
 public:
  explicit Parser(std::string_view source) : source_(source), tokens_(tokenize(source)) {}

  Expr whole() {
    Expr expr = conditional();
    if (peek().is(")") || peek().is("]")) fail_at(source_, peek().place, "this bracket closes nothing");
    if (peek().kind != TokenKind::kEnd) fail_at(source_, peek().place, "expected an operator here, such as && or ||");
    return expr;
  }

 private:
  [[nodiscard]] const Token& peek(std::size_t ahead = 0) const {
    return tokens_[std::min(at_ + ahead, tokens_.size() - 1)];
  }
  const Token& take() { return tokens_[at_++]; }
  bool accept(std::string_view symbol) {
    if (!peek().is(symbol)) return false;
    ++at_;
    return true;
  }
  void expect(std::string_view symbol) {
    if (!accept(symbol)) fail_at(source_, peek().place, "expected '{}' here", symbol);
  }
  [[nodiscard]] const Infix* infix() const {
    const auto* found = std::ranges::find_if(kInfixes, [&](const Infix& entry) { return peek().is(entry.symbol); });
    return found == kInfixes.end() ? nullptr : found;
  }
  void descend() {
    if (++depth_ > kMaxNesting) fail_at(source_, peek().place, "this is nested more than {} levels deep", kMaxNesting);
  }
  template <typename Parse>
  Expr nested(Parse parse_inner) {
    descend();
    Expr inner = parse_inner();
    --depth_;
    return inner;
  }
  Expr inner_expression() {
    return nested([&] { return conditional(); });
  }

  /// Returns a node whose place runs from `begin` to the end of the last token consumed.
  [[nodiscard]] Expr node(Op op, std::uint32_t begin, std::vector<Expr> args, std::string text = {}) const {
    return {.op = op, .place = {begin, tokens_[at_ - 1].place.end}, .text = std::move(text), .args = std::move(args)};
  }

  Expr conditional() {
    Expr condition = binary(kOrs);
    if (!accept("?")) return condition;
    const std::uint32_t begin = condition.place.begin;
    std::vector<Expr> args = list_of(std::move(condition), inner_expression());
    expect(":");
    args.push_back(inner_expression());
    return node(Op::kChoose, begin, std::move(args));
  }

  Expr binary(int least_level) {
    Expr left = least_level <= kBitOrs && peek().is("not") ? negation() : unary();
    for (const Infix* next = infix(); next != nullptr && next->level >= least_level; next = infix()) {
      left = next->op == Op::kIn || next->op == Op::kNot ? membership(std::move(left)) : chain(std::move(left));
    }
    return left;
  }

  Expr negation() {
    const std::uint32_t begin = take().place.begin;
    return node(Op::kNot, begin, list_of(nested([&] { return binary(kBitOrs); })));
  }

  Expr chain(Expr first) {
    const Level level = infix()->level;
    const std::uint32_t begin = first.place.begin;
    std::vector<Expr> args = list_of(std::move(first));
    std::vector<Op> links;
    for (const Infix* next = infix(); next != nullptr && next->level == level; next = infix()) {
      if (level == kComparisons && !links.empty() && !chain_together(links.back(), next->op)) refuse_chain();
      const Token& symbol = take();
      links.push_back(next->op);
      args.push_back(binary(level + 1));
      if (level == kBitOrs || level == kBitAnds) {
        refuse_bare_comparison(args[args.size() - 2], symbol);
        refuse_bare_comparison(args.back(), symbol);
      }
    }
    if (level <= kAnds) return node(links.front(), begin, std::move(args));
    Expr joined = node(level == kComparisons ? Op::kCompare : Op::kChain, begin, std::move(args));
    joined.links = std::move(links);
    return joined;
  }

  [[noreturn]] void refuse_chain() const {
    fail_at(source_, peek().place, "only < and <=, or > and >=, can be chained; join these with && or add parentheses");
  }

  void refuse_bare_comparison(const Expr& operand, const Token& symbol) const {
    if (operand.parenthesised) return;
    if (operand.op == Op::kNot && operand.args[0].op == Op::kIn) refuse_bare_comparison(operand.args[0], symbol);
    if (operand.op != Op::kCompare && operand.op != Op::kIn) return;
    fail_at(source_, symbol.place, "'{0}' is bitwise, and unclear next to a comparison; add parentheses or use {0}{0}",
            symbol.text);
  }

  Expr membership(Expr value) {
    const std::uint32_t begin = value.place.begin;
    const bool negated = accept("not");
    expect("in");
    expect("[");
    Expr test = node(Op::kIn, begin, arguments(list_of(std::move(value)), "]"));
    if (infix() != nullptr && infix()->level >= kComparisons) refuse_chain();
    return negated ? node(Op::kNot, begin, list_of(std::move(test))) : std::move(test);
  }

  std::vector<Expr> arguments(std::vector<Expr> args, std::string_view closer) {
    while (!accept(closer)) {
      args.push_back(inner_expression());
      if (!accept(",")) {
        expect(closer);
        break;
      }
    }
    return args;
  }

  Expr unary() {
    const std::uint32_t begin = peek().place.begin;
    const auto operand = [&] { return nested([&] { return unary(); }); };
    if (accept("+")) return operand();
    if (accept("-")) return node(Op::kNegate, begin, list_of(operand()));
    if (accept("!")) return node(Op::kNot, begin, list_of(operand()));
    if (accept("~")) return node(Op::kComplement, begin, list_of(operand()));
    if (peek().is("(") && std::ranges::find(kCasts, peek(1).text) != kCasts.end() && peek(2).is(")")) {
      std::string type(peek(1).text);
      at_ += 3;
      return node(Op::kCall, begin, list_of(operand()), std::move(type));
    }
    Expr base = postfix(primary());
    if (!accept("^") && !accept("**")) return base;
    Expr power = node(Op::kChain, begin, list_of(std::move(base), operand()));
    power.links = {Op::kPower};
    return power;
  }

  Expr postfix(Expr value) {
    const int outer_depth = depth_;
    const std::uint32_t begin = value.place.begin;
    while (peek().is("[") || (peek().is(".") && peek(1).kind == TokenKind::kName)) {
      descend();
      if (accept("[")) {
        Expr subscript = peek().is("]") ? Expr{.op = Op::kEvery, .place = peek().place} : conditional();
        std::vector<Expr> args = list_of(std::move(value), std::move(subscript));
        expect("]");
        value = node(Op::kIndex, begin, std::move(args));
        continue;
      }
      ++at_;
      const Token& member = take();
      std::string dotted = "." + std::string(member.text);
      if (accept("(")) {
        value = node(Op::kCall, begin, arguments(list_of(std::move(value)), ")"), std::move(dotted));
      } else if (value.op == Op::kIndex && value.args[0].op == Op::kName) {
        value.args[0].text += dotted;  // `jets[0].pt` is `jets.pt[0]`.
        value.place.end = member.place.end;
      } else {
        fail_at(source_, member.place, "only a branch has members");
      }
    }
    depth_ = outer_depth;
    return value;
  }

  Expr primary() {
    const Token& token = peek();
    const std::uint32_t begin = token.place.begin;
    if (accept("(")) {
      Expr inner = inner_expression();
      if (peek().kind == TokenKind::kEnd) fail_at(source_, token.place, "this parenthesis is never closed");
      expect(")");
      inner.parenthesised = true;
      inner.place = {begin, tokens_[at_ - 1].place.end};
      return inner;
    }
    if (token.kind == TokenKind::kEnd) fail_at(source_, token.place, "the expression ends where a value should follow");
    if (token.kind == TokenKind::kSymbol) fail_at(source_, token.place, "expected a name, a number or '(' here");
    ++at_;
    if (token.kind == TokenKind::kName) return name_or_call(token);
    if (token.kind != TokenKind::kQuotedName) return literal_of(token, source_);
    return node(Op::kQuotedName, begin, {}, std::string(token.text.substr(1, token.text.size() - 2)));
  }

  Expr name_or_call(const Token& token) {
    const std::uint32_t begin = token.place.begin;
    std::string name;
    for (const char c : token.text) {
      if (c != '>') name += c == '-' ? '.' : c;
    }
    const std::size_t dot = name.rfind('.');
    if (!peek().is("(")) return node(Op::kName, begin, {}, std::move(name));
    std::vector<Expr> receiver;
    if (dot != std::string::npos) {
      receiver.push_back(node(Op::kName, begin, {}, name.substr(0, dot)));
      name.erase(0, dot);
    }
    ++at_;
    return node(Op::kCall, begin, arguments(std::move(receiver), ")"), std::move(name));
  }

  std::string_view source_;
  std::vector<Token> tokens_;
  std::size_t at_ = 0;
  int depth_ = 0;
};

}  // namespace

Expr parse(std::string_view source) {
  if (source.size() > kMaxExpressionBytes) {
    fail(ErrorCode::kBadRequest, "the expression has {} bytes, and the limit is 1 MiB", source.size());
  }
  return Parser(source).whole();
}

}  // namespace skimdex::expr
