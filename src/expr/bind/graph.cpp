#include "expr/bind/graph.h"

#include "expr/definition_size.h"
#include "expr/parser.h"
#include "expr/typing.h"
#include "expr/value_forms.h"
#include "expr/work_meter.h"

namespace skimdex::expr {
namespace {

constexpr std::size_t kMaxBindingSteps = 4'000'000;
constexpr std::size_t kMaxGraphNodes = 300'000;
constexpr std::size_t kMaxGraphHeight = 1000;

bool is_untyped(const Expr& leaf) { return leaf.op == Op::kAbsent || leaf.op == Op::kEmpty; }

/// Returns whether the node can be missing although its arguments are not.
bool can_give_missing(const Expr& node) {
  switch (node.op) {
    case Op::kIndex:
    case Op::kTake: return node.integer != kIsInRange;
    case Op::kChain:
      return std::ranges::any_of(node.links, [](Op link) {
        return link == Op::kRemainder || link == Op::kShiftLeft || link == Op::kShiftRight || link == Op::kQuotient;
      });
    case Op::kWhen:
    case Op::kToInteger:
    case Op::kDefined:
    case Op::kLoop:
    case Op::kMean:
    case Op::kMin:
    case Op::kMax:
    case Op::kArgMin:
    case Op::kArgMax: return true;
    default: return false;
  }
}

/// Returns a node with the kind, shape and bounds of `model`.
Expr node_like(const Expr& model, Op op) {
  return {.op = op,
          .kind = model.kind,
          .is_array = model.is_array,
          .may_overflow = model.may_overflow,
          .cpp_type = model.cpp_type,
          .place = model.place,
          .magnitude = model.magnitude};
}

}  // namespace

void Graph::note_step(std::size_t bytes_of_text) {
  note_work(64);
  steps_ += nodes_for_bytes(bytes_of_text);
  if (steps_ > kMaxBindingSteps || nodes_.size() > kMaxGraphNodes)
    refuse("with its objects written out, this is too large");
}

const Graph::Node& Graph::node_of(const Expr& shared) const {
  static const Node kLeaf;
  return shared.op == Op::kNode ? nodes_[static_cast<std::size_t>(shared.integer)] : kLeaf;
}

// NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): a leaf is its own content, and callers keep it alive
const Expr& Graph::content(const Expr& shared) const { return shared.op == Op::kNode ? node_of(shared).expr : shared; }

bool Graph::depends_on(const Expr& shared, Variable variable) const {
  return std::ranges::binary_search(loops_of(shared), variable.loop);
}

bool Graph::may_be_missing(const Expr& shared) const {
  return is_untyped(shared) || shared.op == Op::kLabel || node_of(shared).may_be_missing;
}

bool Graph::is_constant(const Expr& shared) const {
  return shared.op == Op::kLiteral || shared.op == Op::kLabel || node_of(shared).is_constant;
}

Expr Graph::share(Expr tree) {
  if (tree.args.empty()) return tree;
  if (tree.op == Op::kDefined) return store(std::move(tree));
  for (Expr& arg : tree.args) arg = share(std::move(arg));
  return add(std::move(tree));
}

Expr Graph::store(Expr node) {
  note_step(2 * node.text.size());
  Expr handle = node_like(node, Op::kNode);
  node.place = {};
  for (Expr& arg : node.args) arg.place = {};
  const auto [known, is_new] = numbers_.try_emplace(node.op == Op::kDefined ? node.text : encode(node), nodes_.size());
  handle.integer = known->second;
  if (!is_new) return handle;
  Node added{.may_be_missing = can_give_missing(node), .is_constant = is_elementwise(node.op)};
  const auto add_loop = [&](std::uint32_t loop) {
    if (!std::ranges::binary_search(added.loops, loop))
      added.loops.insert(std::ranges::lower_bound(added.loops, loop), loop);
  };
  for (const Expr& arg : node.args) {
    std::ranges::for_each(loops_of(arg), add_loop);
    added.height = std::max(added.height, node_of(arg).height + 1);
    added.may_be_missing |= may_be_missing(arg);
    added.is_constant &= is_constant(arg);
  }
  if (added.height > kMaxGraphHeight) refuse("with its objects written out, this is nested too deeply");
  const Variable variable = Variable::from(node.integer);
  if (node.op == Op::kElement) add_loop(variable.loop);
  if (node.op == Op::kLoop) std::erase(added.loops, variable.loop);
  if (node.op == Op::kSize && !node.args[0].may_overflow) added.may_be_missing = content(node.args[0]).op == Op::kLoop;
  added.expr = std::move(node);
  nodes_.push_back(std::move(added));
  return handle;
}

Expr Graph::add(Expr node) {
  if (node.op == Op::kWhen && node.args[1].op == Op::kLiteral && node.args[1].number() != 0)
    return std::move(node.args[0]);
  if (std::optional<Expr> rewritten = on_whole_arrays(node)) {
    rewritten->place = node.place;
    return std::move(*rewritten);
  }
  return store(std::move(node));
}

std::optional<Expr> Graph::on_whole_arrays(const Expr& node) {
  if (node.is_array || (!is_elementwise(node.op) && node.op != Op::kIndex)) return std::nullopt;
  const auto is_element = [&](const Expr& arg) { return content(arg).op == Op::kElement; };
  const auto first = std::ranges::find_if(node.args, is_element);
  if (first == node.args.end()) return std::nullopt;
  const Expr& model = content(*first);
  const Variable variable = Variable::from(model.integer);
  Expr whole = node;
  whole.is_array = true;
  if (node.op == Op::kIndex) whole.op = Op::kTake;
  for (Expr& arg : whole.args) {
    if (is_element(arg) && content(arg).integer == model.integer) {
      arg = Expr(content(arg).args[0]);
    } else if (!std::ranges::includes(loops_of(model.args[0]), loops_of(arg))) {
      return std::nullopt;
    }
  }
  if (node.op == Op::kIndex && first == node.args.begin()) return std::nullopt;
  return element(add(std::move(whole)), variable);
}

Expr Graph::make(Op op, std::vector<Expr> args) {
  for (Expr& arg : args) arg.place = place;
  return share(typed({.op = op, .place = place, .args = std::move(args)}, source));
}

Expr Graph::link(Op link, Expr a, Expr b) {
  a.place = b.place = place;
  return share(typed({.op = is_comparison_link(link) ? Op::kCompare : Op::kChain,
                      .place = place,
                      .links = {link},
                      .args = list_of(std::move(a), std::move(b))},
                     source));
}

Expr Graph::formula(std::string_view text, const std::function<Expr(const std::string&)>& value_of) {
  const auto bind = [&](const auto& self, Expr node) -> Expr {
    for (Expr& arg : node.args) arg = self(self, std::move(arg));
    if (node.op == Op::kName) node = share(value_of(node.text));
    node.place = place;
    if (node.args.empty()) return node;
    return share(node.op == Op::kCall ? typed_call(std::move(node), source) : typed(std::move(node), source));
  };
  return bind(bind, parse(text));
}

Expr Graph::formula(std::string_view text, const std::vector<Expr>& values) {
  return formula(text, [&](const std::string& name) { return values.at(name[0] - 'a'); });
}

Expr Graph::element(Expr array, Variable variable) {
  Expr node = node_like(array, is_untyped(array) ? array.op : Op::kElement);
  node.is_array = false;
  // A field that an event lacks has no kind yet, and so neither have its elements.
  if (is_untyped(array)) {
    node.text = array.text;
    return node;
  }
  node.integer = variable.code();
  node.args.push_back(share(std::move(array)));
  return store(std::move(node));
}

Expr Graph::size_of(const Expr& array) {
  const Expr& node = content(array);
  switch (node.op) {
    case Op::kColumn: return make(node.is_array ? Op::kLength : Op::kSize, {array});
    case Op::kRange: return node.args[0];
    case Op::kArgsort: return size_of(node.args[0]);
    case Op::kTake: return size_of(node.args[1]);
    case Op::kSameLength: return node.args[1];
    default: return make(Op::kSize, {array});
  }
}

std::optional<Expr> Graph::without_loop(const Expr& body, Variable variable, const Expr& count) {
  const Expr& node = content(body);
  if (node.op == Op::kElement && node.integer == variable.code()) return node.args[0];
  if (!body.is_array && !depends_on(body, variable))
    return make(Op::kWhen, {body, link(Op::kGreaterEqual, make(Op::kRange, {count}), make_integer(0))});
  if (node.op != Op::kMask || node.args[0].is_array || node.args[1].is_array) return std::nullopt;
  const std::optional<Expr> values = without_loop(node.args[0], variable, count);
  const std::optional<Expr> mask = values ? without_loop(node.args[1], variable, count) : std::nullopt;
  return mask ? std::optional(make(Op::kMask, {*values, *mask})) : std::nullopt;
}

Expr Graph::loop(Op reduction, Variable last, const Expr& count, const Expr& body) {
  if (const std::optional<Expr> array = last.slot == 0 ? without_loop(body, last, count) : std::nullopt) {
    Expr result = reduction == Op::kCollect ? *array : make(reduction, {*array});
    if (!may_be_missing(count)) return result;
    return make(result.is_array ? Op::kMask : Op::kWhen, {result, link(Op::kGreaterEqual, count, make_integer(0))});
  }
  Expr values = node_like(body, Op::kNode);
  values.is_array = true;
  values.place = place;
  Expr node =
      node_like(reduction == Op::kCollect ? values : typed({.op = reduction, .args = {values}}, source), Op::kLoop);
  node.may_overflow |= count.may_overflow;
  node.integer = last.code();
  node.links = {reduction};
  node.args = {count, body};
  return store(std::move(node));
}

Expr Graph::needed_only_if(const Expr& value, const Expr& condition) {
  Expr node = content(value);
  if (node.op == Op::kNot) return make(Op::kNot, {needed_only_if(node.args[0], condition)});
  if (node.op != Op::kLoop || !std::ranges::includes(loops_of(value), loops_of(condition))) return value;
  node.args[0] = formula(may_be_missing(condition) ? "Alt$(a, 1) ? b : 0" : "a ? b : 0", {condition, node.args[0]});
  return store(std::move(node));
}

Expr Graph::substitute(const Expr& shared, Substitution& substitution) {
  const auto is_used = [&](const auto& replacement) { return depends_on(shared, replacement.first); };
  if (std::ranges::none_of(substitution.replacements, is_used)) return shared;
  const auto number = static_cast<std::size_t>(shared.integer);
  if (const auto known = substitution.results.find(number); known != substitution.results.end()) return known->second;

  Expr node = content(shared);
  const Variable own = Variable::from(node.integer);
  const auto replacement = substitution.replacements.find(own);
  const bool is_replaced = replacement != substitution.replacements.end();
  if (node.op == Op::kLoop && is_replaced) {
    // Inside this loop, its variables are its own.
    Substitution others{substitution.replacements, substitution.is_in_range};
    std::erase_if(others.replacements, [&](const auto& each) { return each.first.loop == own.loop; });
    return substitution.results[number] = substitute(shared, others);
  }
  for (Expr& arg : node.args) {
    arg = substitute(arg, substitution);
    node.may_overflow |= arg.may_overflow;
  }
  if (node.op == Op::kElement && is_replaced) {
    if (const auto* variable = std::get_if<Variable>(&replacement->second)) {
      node.integer = variable->code();
    } else {
      node.op = Op::kIndex;
      node.integer = substitution.is_in_range ? kIsInRange : 0;
      node.may_overflow |= node.args.emplace_back(std::get<Expr>(replacement->second)).may_overflow;
    }
  }
  return substitution.results[number] = add(std::move(node));
}

}  // namespace skimdex::expr
