#include "expr/binder.h"

#include <cmath>

#include "base/checksum.h"
#include "base/text.h"
#include "base/waiting.h"
#include "expr/definition_size.h"
#include "expr/functions.h"
#include "expr/parser.h"
#include "expr/typing.h"

namespace skimdex::expr {
namespace {

Kind kind_of(Type type) {
  if (type == Type::kBool) return Kind::kBool;
  if (is_number(type)) return is_real(type) ? Kind::kReal : Kind::kInteger;
  return type == Type::kText ? Kind::kText : Kind::kObject;
}

std::string describe(const ColumnInfo& column) {
  return fmt::format("{}{}", name_of(column.type), column.is_array ? "[]" : "");
}

bool is_blank(const Expr& subscript) { return subscript.op == Op::kEvery && subscript.args.empty(); }

/// Caches the look-ups that are made while one expression and its definitions are bound.
struct Memo {
  /// The bound definitions, keyed by their index in the catalog.
  std::map<std::size_t, Expr> definitions;
  /// Maps a name as typed to the full column names that it matches.
  std::map<std::string, std::vector<std::string>> matches;
};

class Binder {
 public:
  /// Only the first `visible_definitions` may be used, so no definition can refer to itself.
  Binder(std::string_view source, const Catalog& catalog, std::size_t visible_definitions, const Leaves& leaves,
         Memo& memo)
      : source_(source),
        catalog_(catalog),
        definitions_(catalog.definitions().first(visible_definitions)),
        leaves_(leaves),
        memo_(memo) {}

  Expr bind(Expr node) {
    if (node.op == Op::kLiteral) return node;
    if (node.op == Op::kName || node.op == Op::kQuotedName) return name(node);
    if (node.op == Op::kIndex) flatten_subscripts(node);
    if (node.op == Op::kIndex && is_blank(node.args[1])) {
      Expr array = bind(std::move(node.args[0]));
      if (!may_be_array(array)) fail_at(source_, array.place, "this is not an array");
      return array;
    }
    if (is_blank(node)) fail_at(source_, node.place, "only the first position may be left empty");
    for (Expr& arg : node.args) arg = bind(std::move(arg));
    if (node.op == Op::kComplement && node.args[0].kind == Kind::kInteger && may_be_flag(node.args[0])) {
      fail_at(source_, node.place,
              "this is a flag in some files or events and an integer in others; write !x for 'not', or ~int(x)");
    }
    return node.op == Op::kCall ? typed_call(std::move(node), source_) : typed(std::move(node), source_);
  }

 private:
  /// Returns whether a bound integer may just pass on the value of a flag, as `Alt$(ok[0], 0)` does.
  [[nodiscard]] bool may_be_flag(const Expr& expr) const {
    if (expr.kind == Kind::kBool) return true;
    const auto is_bitwise = [](Op link) { return link == Op::kBitAnd || link == Op::kBitOr; };
    const auto operand_may_be = [&](const Expr& arg) { return may_be_flag(arg); };
    switch (expr.op) {
      case Op::kColumn: return std::ranges::count(catalog_.forms(expr.text), Type::kBool, &ColumnInfo::type) > 0;
      case Op::kDefined:
      case Op::kIndex:
      case Op::kMask:
      case Op::kTake:
      case Op::kEvery: return may_be_flag(expr.args[0]);
      case Op::kAlternative: return std::ranges::any_of(expr.args, operand_may_be);
      case Op::kChoose: return may_be_flag(expr.args[1]) || may_be_flag(expr.args[2]);
      case Op::kChain:
        return std::ranges::all_of(expr.links, is_bitwise) && std::ranges::all_of(expr.args, operand_may_be);
      default: return false;
    }
  }

  const std::vector<std::string>& matches(const std::string& typed_name) {
    const auto [known, is_new] = memo_.matches.try_emplace(typed_name);
    if (is_new) known->second = catalog_.matches(typed_name);
    return known->second;
  }

  Expr name(const Expr& node) {
    Expr bound = resolve(node);
    for_each_node(bound, [&](Expr& part) { part.place = node.place; });
    return bound;
  }

  Expr resolve(const Expr& node) {
    if (const auto leaf = leaves_.find(node.text); leaf != leaves_.end()) return leaf->second;
    const bool is_bare = node.op == Op::kName;
    if (is_bare && node.text == "file") return {.op = Op::kFile, .kind = Kind::kText};
    if (const std::optional<std::size_t> index = definition_named(node, definitions_, leaves_)) {
      if (!memo_.definitions.contains(*index)) memo_.definitions.emplace(*index, expand(*index));
      return memo_.definitions.at(*index);
    }
    if (const LabelInfo* label = is_bare ? catalog_.label(node.text) : nullptr) {
      return {.op = Op::kLabel, .kind = label->kind, .magnitude = label->magnitude, .text = label->name};
    }
    const std::vector<std::string>& names = matches(node.text);
    if (names.size() == 1) return column(names[0], node.place);
    if (names.size() > 1) fail_at(source_, node.place, "'{}' could be {}", node.text, join_some(names));
    if (is_bare) {
      if (node.text == "entry" || node.text == "Entry$")
        return {.op = Op::kEntry, .kind = Kind::kInteger, .magnitude = 0x1p48};
      if (std::optional<Expr> constant = constant_named(node.text)) return std::move(*constant);
    }
    const bool lost_to_shell = node.text == "Sum" || node.text == "Length" || node.text == "Alt";
    fail_at(source_, node.place, "unknown name '{}'{}", node.text,
            lost_to_shell ? "; put the cut in single quotes, since a shell expands $(...)"
                          : catalog_.suggestion(node.text));
  }

  Expr expand(std::size_t index) {
    const std::string& text = definitions_[index].expression;
    Expr body = Binder(text, catalog_, index, leaves_, memo_).bind(parse(text));
    require_readable(body, text);
    if (body.is_array || body.args.empty()) return body;
    const std::string meaning = meaning_of(body);
    const Kind kind = body.kind;
    Expr defined = make_node(Op::kDefined, kind, list_of(std::move(body)));
    defined.magnitude = defined.args[0].magnitude;
    defined.text = "=" + digest(meaning);
    return defined;
  }

  Expr column(const std::string& name, Place place) {
    const std::vector<const ColumnInfo*> forms = catalog_.forms(name);
    const ColumnInfo& first = *forms[0];
    Expr leaf{.op = Op::kColumn, .is_array = first.is_array, .text = name};
    for (const ColumnInfo* form : forms) {
      if (form->type == Type::kOpaque && !form->is_array) {
        fail_at(source_, place, "'{}' cannot be read: it is {}", name, form->opaque_reason);
      }
      const bool alike = is_number(form->type) ? is_number(first.type) : form->type == first.type;
      if (!alike || form->is_array != first.is_array || form->inner_sizes != first.inner_sizes) {
        fail_at(source_, place, "'{}' is {} in some files and {} of another kind or shape in others", name,
                describe(first), describe(*form));
      }
      leaf.kind = std::max(leaf.kind, kind_of(form->type));
      if (is_integer(form->type)) leaf.magnitude = std::max(leaf.magnitude, std::exp2(8.0 * size_of(form->type)));
    }
    return leaf;
  }

  /// Arrays of several dimensions are read flat, so `x[i][2]` of `x[n][3]` becomes `x[i * 3 + 2]`, and `x[][2]` every
  /// third element.
  void flatten_subscripts(Expr& node) {
    std::vector<Expr*> subscripts;
    Expr* array = &node;
    for (; array->op == Op::kIndex; array = array->args.data()) subscripts.insert(subscripts.begin(), &array->args[1]);
    if (array->op != Op::kName && array->op != Op::kQuotedName) return;
    const std::vector<std::string>& names = matches(array->text);
    if (names.size() != 1) return;
    const std::vector<std::uint32_t>& sizes = catalog_.forms(names[0])[0]->inner_sizes;
    if (sizes.empty()) return;
    if (subscripts.size() != sizes.size() + 1) {
      fail_at(source_, node.place, "'{}' has {} dimensions; give a position for each, or for none", names[0],
              sizes.size() + 1);
    }
    Expr flat{.op = Op::kChain, .place = node.place, .args = list_of(*subscripts[0])};
    Wide step = 1;
    Wide first = 0;
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      Expr inner = bind(*subscripts[i + 1]);
      if (inner.op != Op::kLiteral || inner.kind != Kind::kInteger || inner.integer < 0 || inner.integer >= sizes[i]) {
        fail_at(source_, inner.place, "this position must be a constant from 0 to {}", sizes[i] - 1);
      }
      step *= sizes[i];
      first = first * sizes[i] + inner.integer;
      if (step > INT32_MAX) fail_at(source_, node.place, "'{}' is too large", names[0]);
      flat.links.insert(flat.links.end(), {Op::kMultiply, Op::kAdd});
      flat.args.push_back(make_integer(sizes[i]));
      flat.args.push_back(std::move(inner));
    }
    if (is_blank(*subscripts[0])) node.op = Op::kEvery;
    node.args = node.op == Op::kEvery ? list_of(*array, make_integer(step), make_integer(first))
                                      : list_of(*array, std::move(flat));
  }

  std::string_view source_;
  const Catalog& catalog_;
  std::span<const Definition> definitions_;
  const Leaves& leaves_;
  Memo& memo_;
};

}  // namespace

std::optional<Expr> constant_named(const std::string& name) {
  if (name == "true" || name == "kTRUE" || name == "True") return make_flag(true);
  if (name == "false" || name == "kFALSE" || name == "False") return make_flag(false);
  const std::optional<double> real = math_constant(name);
  return real ? std::optional(make_real(*real)) : std::nullopt;
}

Expr compile(Expr tree, std::string_view source, const Catalog& catalog, const Leaves& leaves) {
  // A request may hold a thousand large expressions.
  run_wait_callbacks();
  require_bounded_definitions(tree, source, catalog.definitions(), leaves);
  Memo memo;
  Expr bound = Binder(source, catalog, catalog.definitions().size(), leaves, memo).bind(std::move(tree));
  require_readable(bound, source);
  return bound;
}

Expr compile(std::string_view source, const Catalog& catalog, const Leaves& leaves) {
  return compile(parse(source), source, catalog, leaves);
}

Expr compile_cut(std::string_view source, const Catalog& catalog) {
  if (trimmed(source).empty()) return make_flag(true);
  Expr cut = compile(source, catalog);
  require_number(cut, source);
  return cut;
}

Expr compile_name(const std::string& name, const Catalog& catalog) {
  const Place place{0, static_cast<std::uint32_t>(name.size())};
  return compile(Expr{.op = Op::kQuotedName, .place = place, .text = name}, name, catalog);
}

}  // namespace skimdex::expr
