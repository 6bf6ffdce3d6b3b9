#include "expr/expr.h"

#include <cmath>

namespace skimdex::expr {
namespace {

bool continues_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) == 0x80; }

std::size_t characters_in(std::string_view text) {
  return text.size() - std::ranges::count_if(text, continues_character);
}

void write_meaning(const Expr& expr, std::string& out) {
  serial::put(out, expr.op);
  if (expr.op == Op::kLiteral) {
    serial::put(out, expr.kind);
    serial::put(out, expr.real);
    serial::put(out, expr.integer);
  }
  if (expr.op == Op::kValueOf || expr.op == Op::kLoop || expr.op == Op::kElement || expr.op == Op::kArgsort)
    serial::put(out, expr.integer);
  serial::put(out, expr.text);
  serial::put(out, expr.links);
  serial::put(out, expr.args.size());
  for (const Expr& arg : expr.args) write_meaning(arg, out);
}

}  // namespace

bool may_fail(const Expr& expr) {
  const bool is_plain_loop = expr.integer == Variable{1}.code();
  return expr.op == Op::kSameLength || expr.op == Op::kSumOfWeights || (expr.op == Op::kLoop && !is_plain_loop) ||
         std::ranges::any_of(expr.args, may_fail);
}

std::string meaning_of(const Expr& expr) {
  std::string meaning;
  write_meaning(expr, meaning);
  return meaning;
}

Expr make_flag(bool value) { return {.kind = Kind::kBool, .integer = value ? 1 : 0}; }

Expr make_integer(Wide value) {
  return {.kind = Kind::kInteger, .magnitude = std::abs(static_cast<double>(value)), .integer = value};
}

Expr make_real(double value) { return {.kind = Kind::kReal, .real = value}; }

Expr make_node(Op op, Kind kind, std::vector<Expr> args) {
  Expr node{.op = op, .kind = kind};
  if (!args.empty()) node.place = args.front().place;
  for (const Expr& arg : args) {
    node.is_array |= arg.is_array;
    node.may_overflow |= arg.may_overflow;
    if (arg.place.end == 0) continue;
    node.place = {std::min(node.place.begin, arg.place.begin), std::max(node.place.end, arg.place.end)};
  }
  node.args = std::move(args);
  return node;
}

std::string with_caret(std::string_view source, Place place, std::string_view message) {
  constexpr std::size_t kContextBytes = 60;
  const std::size_t at = std::min<std::size_t>(place.begin, source.size());
  const std::size_t line_begin = source.substr(0, at).rfind('\n') + 1;
  const std::size_t line_end = std::min(source.find('\n', at), source.size());
  std::size_t begin = at - std::min(at - line_begin, kContextBytes);
  std::size_t end = std::min(line_end, at + kContextBytes);
  while (begin < at && continues_character(source[begin])) ++begin;
  while (end < line_end && continues_character(source[end])) ++end;

  std::string line(source.substr(begin, end - begin));
  std::ranges::replace_if(line, [](unsigned char c) { return c < ' '; }, ' ');
  const std::string_view lead = begin > line_begin ? "..." : "";
  const std::size_t indent = lead.size() + characters_in(source.substr(begin, at - begin));
  const std::size_t width = characters_in(source.substr(at, std::clamp<std::size_t>(place.end, at, end) - at));
  return fmt::format("{}\n  {}{}{}\n  {}^{}", message, lead, line, end < line_end ? "..." : "",
                     std::string(indent, ' '), std::string(std::max<std::size_t>(width, 1) - 1, '~'));
}

}  // namespace skimdex::expr
