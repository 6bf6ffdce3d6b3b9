#include "expr/parser.h"

#include <array>

#include "base/text.h"
#include "expr/lexer.h"

namespace skimdex::expr {
namespace {

// clang-format off
/// From the loosest to the tightest. Each dialect uses some of them.
enum Level : std::uint8_t {
  kOrs, kAnds, kBitOrs, kBitXors, kBitAnds, kEqualities, kComparisons, kShifts, kSums, kDifferences, kRemainders,
  kRightShifts, kLeftShifts, kProducts, kQuotients, kOperands
};
// clang-format on

struct Infix {
  std::string_view symbol;
  Level level;
  Op op;
  bool groups_from_right = false;
};

constexpr auto kInfixes = std::to_array<Infix>({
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
});
/// Where a dialect differs from the table above.
constexpr auto kInfixesOfDraw = std::to_array<Infix>({
    {"-", kDifferences, Op::kSubtract},
    {"%", kRemainders, Op::kRemainder, true},
    {">>", kRightShifts, Op::kShiftRight, true},
    {"<<", kLeftShifts, Op::kShiftLeft, true},
    {"*", kProducts, Op::kMultiply, true},
    {"/", kQuotients, Op::kDivide},
});
constexpr auto kInfixesOfCpp = std::to_array<Infix>({
    {"^", kBitXors, Op::kBitXor},
    {"==", kEqualities, Op::kEqual},
    {"!=", kEqualities, Op::kNotEqual},
});
constexpr Infix kIdentityTest{"is", kComparisons, Op::kIs};

/// Returns the function that a cast to this C++ type calls, or an empty text.
std::string_view cast_to(std::string_view type) {
  static const std::set<std::string_view> kIntegers{"int",   "long",   "short",   "unsigned", "size_t",   "std::size_t",
                                                    "Int_t", "UInt_t", "Short_t", "Long_t",   "Long64_t", "ULong64_t"};
  if (kIntegers.contains(type)) return "int";
  if (type == "float" || type == "Float_t") return "float";
  if (type == "double" || type == "Double_t") return "double";
  return type == "bool" || type == "Bool_t" ? "bool" : "";
}

/// `a->b` is `a.b`.
std::string with_dots(std::string_view name) {
  std::string dotted;
  for (const char c : name) {
    if (c != '>') dotted += c == '-' ? '.' : c;
  }
  return dotted;
}

bool is_worded(const Infix& infix) { return infix.op == Op::kIn || infix.op == Op::kNot || infix.op == Op::kIs; }

bool chain_together(Op a, Op b) {
  const auto rises = [](Op op) { return op == Op::kLess || op == Op::kLessEqual; };
  const auto falls = [](Op op) { return op == Op::kGreater || op == Op::kGreaterEqual; };
  return (rises(a) && rises(b)) || (falls(a) && falls(b));
}

/// Returns the position of the comparison that TTree::Draw makes last. It overlooks a `<` before the first `<=`, and a
/// `>` before the first `>=`.
std::size_t loosest_in_draw(std::span<const Op> links) {
  for (const Op op : {Op::kLess, Op::kGreater, Op::kLessEqual, Op::kGreaterEqual, Op::kEqual}) {
    auto from = links.end();
    if (op == Op::kLess) from = std::ranges::find(links, Op::kLessEqual);
    if (op == Op::kGreater) from = std::ranges::find(links, Op::kGreaterEqual);
    const auto found = std::find(from == links.end() ? links.begin() : from, links.end(), op);
    if (found != links.end()) return static_cast<std::size_t>(found - links.begin());
  }
  return 0;
}

/// A run of operators of equal precedence makes one node, so a tree is only as deep as its text is nested.
class Parser {
 public:
  Parser(std::string_view source, Dialect dialect) : source_(source), dialect_(dialect), tokens_(tokenize(source)) {}

  Expr whole() {
    const bool ends_as_statement = tokens_.size() > 2 && tokens_[tokens_.size() - 2].is(";");
    if (peek().is_word("return") && ends_as_statement) ++at_;
    Expr expr = conditional();
    if (peek().is_word("for"))
      fail_at(source_, peek().place, "a loop needs brackets, as in [m.pt for m in Muon] or any(… for m in Muon)");
    if (ends_as_statement && at_ + 2 == tokens_.size()) ++at_;
    if (peek().is(")") || peek().is("]")) fail_at(source_, peek().place, "this bracket closes nothing");
    if (peek().is(";")) fail_at(source_, peek().place, "there can be only one statement; name the steps with --define");
    if (peek().kind != TokenKind::kEnd) refuse_token("expected an operator here, such as && or ||");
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
    if (!accept(symbol)) refuse_token(fmt::format("expected '{}' here", symbol));
  }
  bool accept_word(std::string_view word) {
    if (!peek().is_word(word)) return false;
    ++at_;
    return true;
  }
  [[noreturn]] void refuse_token(std::string_view message) const {
    fail_at(source_, peek().place, "{}", peek().is("=") ? "'=' is not a comparison; write ==, >= or <=" : message);
  }
  [[nodiscard]] const Infix* infix() const {
    if (peek().is_word("is")) return &kIdentityTest;
    const std::span<const Infix> own = dialect_ == Dialect::kDraw         ? std::span<const Infix>(kInfixesOfDraw)
                                       : dialect_ == Dialect::kRDataFrame ? std::span<const Infix>(kInfixesOfCpp)
                                                                          : std::span<const Infix>();
    for (const std::span<const Infix> table : {own, std::span<const Infix>(kInfixes)}) {
      const auto found = std::ranges::find_if(table, [&](const Infix& entry) { return peek().is(entry.symbol); });
      if (found != table.end()) return &*found;
    }
    return nullptr;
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
    if (peek().is_word("lambda") && peek(1).kind == TokenKind::kName && (peek(2).is(":") || peek(2).is(",")))
      return lambda();
    Expr condition = binary(kOrs);
    if (peek().is_word("if")) return python_conditional(std::move(condition));
    if (!accept("?")) return condition;
    const std::uint32_t begin = condition.place.begin;
    std::vector<Expr> args = list_of(std::move(condition), inner_expression());
    expect(":");
    args.push_back(inner_expression());
    return node(Op::kChoose, begin, std::move(args));
  }

  /// Its `text` tells it from `c ? a : b`, which pairs arrays where this chooses one of them.
  [[gnu::noinline]] Expr python_conditional(Expr first) {
    const std::uint32_t begin = first.place.begin;
    ++at_;
    Expr condition = nested([&] { return binary(kOrs); });
    if (!accept_word("else")) refuse_token("expected 'else' here; a filter goes after the `for`");
    return node(Op::kChoose, begin, list_of(std::move(condition), std::move(first), inner_expression()), "if");
  }

  [[gnu::noinline]] Expr lambda() {
    const std::uint32_t begin = take().place.begin;
    Expr parameter = target();
    if (parameter.op != Op::kName)
      fail_at(source_, parameter.place, "a key takes one argument; write lambda p: p[0].pt + p[1].pt");
    expect(":");
    return node(Op::kLambda, begin, list_of(std::move(parameter), inner_expression()));
  }

  /// Parses the names that a `for` gives to an element, such as `i, (a, b)`.
  Expr target() {
    const std::uint32_t begin = peek().place.begin;
    std::vector<Expr> parts;
    bool is_tuple = false;
    do {
      is_tuple = !parts.empty();
      if (is_tuple && (peek().is("in") || peek().is(")"))) break;
      if (accept("(")) {
        parts.push_back(nested([&] { return target(); }));
        expect(")");
        continue;
      }
      if (peek().kind != TokenKind::kName || peek().text.find_first_of(".:-#") != std::string_view::npos)
        refuse_token("expected a new name here, as in `for m in Muon`");
      const Token& name = take();
      parts.push_back(node(Op::kName, name.place.begin, {}, std::string(name.text)));
    } while (accept(","));
    return is_tuple ? node(Op::kTuple, begin, std::move(parts)) : std::move(parts[0]);
  }

  /// Parses the clauses after `element`.
  Expr comprehension(Expr element) {
    const std::uint32_t begin = element.place.begin;
    std::vector<Expr> parts = list_of(std::move(element));
    while (peek().is_word("for") || peek().is_word("if")) {
      const Token& word = take();
      std::vector<Expr> args;
      if (word.text == "for") {
        args.push_back(target());
        expect("in");
      }
      args.push_back(nested([&] { return binary(kOrs); }));
      parts.push_back(node(word.text == "for" ? Op::kFor : Op::kIf, word.place.begin, std::move(args)));
    }
    return node(Op::kComprehension, begin, std::move(parts));
  }

  Expr binary(int least_level) {
    Expr left = least_level <= kBitOrs && peek().is("not") ? negation() : unary();
    for (const Infix* next = infix(); next != nullptr && next->level >= least_level; next = infix()) {
      left = is_worded(*next) ? membership(std::move(left)) : chain(std::move(left));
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
    const bool compares = level == kComparisons || level == kEqualities;
    const bool is_own = dialect_ == Dialect::kOwn;
    for (const Infix* next = infix(); next != nullptr && next->level == level; next = infix()) {
      if (compares && !links.empty() && (is_worded(*next) || (is_own && !chain_together(links.back(), next->op))))
        refuse_chain();
      const Token& symbol = take();
      links.push_back(next->op);
      args.push_back(next->groups_from_right ? nested([&] { return binary(level); }) : binary(level + 1));
      if (is_own && (level == kBitOrs || level == kBitAnds)) {
        refuse_bare_comparison(args[args.size() - 2], symbol);
        refuse_bare_comparison(args.back(), symbol);
      }
    }
    if (level <= kAnds) return node(links.front(), begin, std::move(args));
    if (compares && dialect_ == Dialect::kDraw) return compared_as_in_draw(args, links);
    Expr joined = node(compares ? Op::kCompare : Op::kChain, begin, std::move(args));
    joined.links = std::move(links);
    return joined;
  }

  [[gnu::noinline]] Expr compared_as_in_draw(std::span<Expr> operands, std::span<const Op> links) {
    if (links.empty()) return std::move(operands.front());
    const std::size_t at = loosest_in_draw(links);
    Expr comparison{.op = Op::kCompare, .place = {operands.front().place.begin, operands.back().place.end}};
    descend();
    comparison.args.push_back(compared_as_in_draw(operands.first(at + 1), links.first(at)));
    comparison.args.push_back(compared_as_in_draw(operands.subspan(at + 1), links.subspan(at + 1)));
    --depth_;
    comparison.links = {links[at]};
    return comparison;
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

  /// Parses `in`, `not in`, `is` and `is not`.
  [[gnu::noinline]] Expr membership(Expr value) {
    const std::uint32_t begin = value.place.begin;
    const bool is_identity = accept_word("is");
    const bool negated = accept("not");
    if (!is_identity) expect("in");
    Expr right = nested([&] { return binary(kShifts); });
    const bool lists_values = !is_identity && (right.op == Op::kList || right.op == Op::kTuple) &&
                              std::ranges::count(right.args, Op::kStar, &Expr::op) == 0;
    std::vector<Expr> args = list_of(std::move(value));
    if (lists_values) {
      std::ranges::move(right.args, std::back_inserter(args));
    } else {
      args.push_back(std::move(right));
    }
    Expr test = node(is_identity ? Op::kIs : lists_values ? Op::kIn : Op::kContains, begin, std::move(args));
    if (infix() != nullptr && infix()->level >= kComparisons) refuse_chain();
    return negated ? node(Op::kNot, begin, list_of(std::move(test))) : std::move(test);
  }

  /// Parses what stands in a list or a call: a value, `*values`, `name=value`, or a comprehension.
  Expr item() {
    const std::uint32_t begin = peek().place.begin;
    if (accept("*")) return node(Op::kStar, begin, list_of(inner_expression()));
    if (peek().kind == TokenKind::kName && peek(1).is("=")) {
      std::string name(take().text);
      ++at_;
      return node(Op::kKeyword, begin, list_of(inner_expression()), std::move(name));
    }
    Expr value = inner_expression();
    return peek().is_word("for") ? comprehension(std::move(value)) : std::move(value);
  }

  std::vector<Expr> items(std::vector<Expr> args, std::string_view closer) {
    while (!accept(closer)) {
      args.push_back(item());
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
    if (peek().is("(") && peek(1).kind == TokenKind::kName && !cast_to(peek(1).text).empty() && peek(2).is(")")) {
      std::string function(cast_to(peek(1).text));
      at_ += 3;
      return node(Op::kCall, begin, list_of(operand()), std::move(function));
    }
    Expr base = postfix(primary());
    const auto accept_power = [&] { return (dialect_ != Dialect::kRDataFrame && accept("^")) || accept("**"); };
    if (!accept_power()) return base;
    std::vector<Expr> args = list_of(std::move(base));
    // TTree::Draw groups powers from the left.
    do {
      args.push_back(dialect_ == Dialect::kDraw && !peek().is("-") && !peek().is("+")
                         ? nested([&] { return postfix(primary()); })
                         : operand());
    } while (accept_power());
    Expr power = node(Op::kChain, begin, std::move(args));
    power.links.resize(power.args.size() - 1, Op::kPower);
    return power;
  }

  Expr postfix(Expr value) {
    const int outer_depth = depth_;
    while (peek().is("[") || (peek().is(".") && peek(1).kind == TokenKind::kName)) {
      descend();
      value = take().is("[") ? subscripted(std::move(value)) : member(std::move(value));
    }
    depth_ = outer_depth;
    return value;
  }

  [[gnu::noinline]] Expr subscripted(Expr value) {
    const std::uint32_t begin = value.place.begin;
    std::vector<Expr> args = list_of(std::move(value));
    do {
      args.push_back(peek().is("]") || peek().is(":") ? Expr{.op = Op::kEvery, .place = peek().place} : conditional());
    } while (args.size() < 4 && accept(":"));
    expect("]");
    if (args.size() == 2) return node(Op::kIndex, begin, std::move(args));
    args.resize(4, {.op = Op::kEvery});
    return node(Op::kSlice, begin, std::move(args));
  }

  [[gnu::noinline]] Expr member(Expr value) {
    const std::uint32_t begin = value.place.begin;
    std::string path = "." + with_dots(take().text);
    const std::string method = peek().is("(") ? path.substr(path.rfind('.')) : "";
    path.resize(path.size() - method.size());
    if (!path.empty() && value.op == Op::kIndex && value.args[0].op == Op::kName) {
      // `jets[0].pt` is `jets.pt[0]`. The binder takes the members off again if that names no column.
      value.args[0].text += path;
      value.text += path;
      value.place.end = tokens_[at_ - 1].place.end;
    } else if (!path.empty()) {
      value = node(Op::kMember, begin, list_of(std::move(value)), path.substr(1));
    }
    return accept("(") ? node(Op::kCall, begin, items(list_of(std::move(value)), ")"), method) : std::move(value);
  }

  Expr primary() {
    const Token& token = peek();
    const std::uint32_t begin = token.place.begin;
    if (token.is("(") || token.is("[") || token.is("{")) return bracketed();
    if (token.kind == TokenKind::kEnd) fail_at(source_, token.place, "the expression ends where a value should follow");
    if (token.kind == TokenKind::kSymbol) refuse_token("expected a name, a number or '(' here");
    ++at_;
    if (token.kind == TokenKind::kName) return name_or_call(token);
    if (token.kind != TokenKind::kQuotedName) return literal_of(token, source_);
    return node(Op::kQuotedName, begin, {}, std::string(token.text.substr(1, token.text.size() - 2)));
  }

  /// Parses a value in parentheses, a tuple, a list or a comprehension. C++ writes a list in braces.
  Expr bracketed() {
    const Token& opener = take();
    const std::uint32_t begin = opener.place.begin;
    const std::string_view closer = opener.is("(") ? ")" : opener.is("[") ? "]" : "}";
    if (!opener.is("(") && accept(closer)) return node(Op::kList, begin, {});
    Expr inner = item();
    if (peek().kind == TokenKind::kEnd)
      fail_at(source_, opener.place, "this {} is never closed", opener.is("(") ? "parenthesis" : "bracket");
    const bool is_alone = !accept(",");
    if (!is_alone)
      return node(opener.is("(") ? Op::kTuple : Op::kList, begin, items(list_of(std::move(inner)), closer));
    expect(closer);
    if (!opener.is("(") && (inner.op != Op::kComprehension || inner.parenthesised))
      return node(Op::kList, begin, list_of(std::move(inner)));
    inner.parenthesised = true;
    inner.place = {begin, tokens_[at_ - 1].place.end};
    return inner;
  }

  [[gnu::noinline]] Expr name_or_call(const Token& token) {
    const std::uint32_t begin = token.place.begin;
    std::string name = with_dots(token.text);
    if ((name == "static_cast" || name.ends_with("Construct")) && peek().is("<") && peek(1).kind == TokenKind::kName) {
      const std::size_t first = ++at_;
      while (peek().kind == TokenKind::kName) ++at_;
      name = tokens_[first].text;
      expect(">");
    }
    if (!peek().is("(")) return node(Op::kName, begin, {}, std::move(name));
    if (!cast_to(name).empty()) name = cast_to(name);
    std::vector<Expr> receiver;
    if (const std::size_t dot = name.rfind('.'); dot != std::string::npos) {
      receiver.push_back(node(Op::kName, begin, {}, name.substr(0, dot)));
      name.erase(0, dot);
    }
    ++at_;
    return node(Op::kCall, begin, items(std::move(receiver), ")"), std::move(name));
  }

  std::string_view source_;
  Dialect dialect_;
  std::vector<Token> tokens_;
  std::size_t at_ = 0;
  int depth_ = 0;
};

}  // namespace

std::vector<std::string> split_axes(std::string_view source) {
  std::vector<std::string> axes;
  std::size_t begin = 0;
  int depth = 0;
  int open_conditionals = 0;
  for (const Token& token : tokenize(source)) {
    if (token.is("(") || token.is("[") || token.is("{")) ++depth;
    if (token.is(")") || token.is("]") || token.is("}")) --depth;
    if (depth == 0 && token.is("?")) ++open_conditionals;
    if (depth != 0 || !token.is(":") || open_conditionals-- > 0) continue;
    open_conditionals = 0;
    axes.emplace_back(trimmed(source.substr(begin, token.place.begin - begin)));
    begin = token.place.end;
  }
  axes.emplace_back(begin == 0 ? source : trimmed(source.substr(begin)));
  std::ranges::reverse(axes);
  return axes;
}

Expr parse(std::string_view source, Dialect dialect) {
  if (source.size() > kMaxExpressionBytes) {
    fail(ErrorCode::kBadRequest, "the expression has {} bytes, and the limit is 1 MiB", source.size());
  }
  return Parser(source, dialect).whole();
}

}  // namespace skimdex::expr
