// The part of TreeBinder that binds calls.
#include <array>

#include "base/text.h"
#include "expr/bind/four_vectors.h"
#include "expr/bind/python_functions.h"
#include "expr/bind/tree_binder.h"
#include "expr/functions.h"
#include "expr/parser.h"
#include "expr/typing.h"

namespace skimdex::expr {
namespace {

/// A function that is written in the language itself. Its parameters are `a`, `b`, `c` and so on.
struct Macro {
  std::string_view name;
  /// A letter for each argument: `o` for objects, `n` for a single value, and `-` for anything.
  std::string_view takes;
  std::string_view text;
};

// The first that fits a call applies.
// clang-format off
constexpr auto kMacros = std::to_array<Macro>({
    {".deltaphi", "oo", "vector::wrap(a.phi - b.phi)"},
    {".deltaeta", "oo", "a.eta - b.eta"},
    {".deltaR2", "oo", "sq(a.eta - b.eta) + sq(a.deltaphi(b))"},
    {".deltaR", "oo", "sqrt(a.deltaR2(b))"},
    {".cosangle", "oo", "(a.px * b.px + a.py * b.py + a.pz * b.pz) / (a.p * b.p)"},
    {".deltaangle", "oo", "acos(a.cosangle(b) > 1 ? 1 : a.cosangle(b) < -1 ? -1 : a.cosangle(b))"},
    // ROOT's four-vectors. Their methods without arguments are found among the spellings of members.
    {".DeltaPhi", "oo", "a.deltaphi(b)"},
    {".DeltaR", "oo", "a.deltaR(b)"},
    {".Angle", "oo", "a.deltaangle(b)"},
    {".Dot", "oo", "a.energy * b.energy - a.px * b.px - a.py * b.py - a.pz * b.pz"},
    {".Vect", "o", "vector(px=a.px, py=a.py, pz=a.pz)"},
    {".Mag2", "o", "a.Mag() * abs(a.Mag())"},
    {".Mt2", "o", "sq(a.energy) - sq(a.pz)"},
    {".Perp2", "o", "sq(a.pt)"},
    {".Mod", "o", "a.pt"},
    {".X", "o", "a.px"},
    {".Y", "o", "a.py"},
    {".Z", "o", "a.pz"},
    {".T", "o", "a.energy"},
    {".M2", "o", "sq(a.energy) - sq(a.p)"},
    {".CosTheta", "o", "a.p == 0 ? 1 : a.pz / a.p"},
    {".Beta", "o", "a.p / a.energy"},
    {"DeltaPhi", "oo", "b.deltaphi(a)"},
    {"DeltaR", "oo", "a.deltaR(b)"},
    {"InvariantMass", "oo", "(a + b).mass"},
    {"PtEtaPhiMVector", "----", "vector(pt=a, eta=b, phi=vector::wrap(c), mass=d)"},
    {"PtEtaPhiEVector", "----", "vector(pt=a, eta=b, phi=vector::wrap(c), energy=d)"},
    {"PxPyPzMVector", "----", "vector(px=a, py=b, pz=c, mass=d)"},
    {"PxPyPzEVector", "----", "vector(px=a, py=b, pz=c, energy=d)"},
    {"XYZTVector", "----", "vector(px=a, py=b, pz=c, energy=d)"},
    {"TLorentzVector", "----", "vector(px=a, py=b, pz=c, energy=d)"},
    {"PtEtaPhiMVector", "", "vector(px=0, py=0, pz=0, energy=0)"},
    {"TLorentzVector", "", "PtEtaPhiMVector()"},
    // RDataFrame's functions of arrays.
    {".front", "-", "a[0]"},
    {".back", "-", "a[-1:][0]"},
    {"Sort", "-", "sorted(a)"},
    {"Argsort", "-", "[i for i, x in sorted(enumerate(a), key=lambda p: p[1])]"},
    {"StableSort", "-", "Sort(a)"},
    {"StableArgsort", "-", "Argsort(a)"},
    {"Reverse", "-", "reversed(a)"},
    {"Concatenate", "--", "[*a, *b]"},
    {"Nonzero", "-", "[i for i, x in enumerate(a) if x]"},
    {"Dot", "--", "Sum(a * b)"},
    {"Sum", "o", "sum(a)"},
    {"Sum", "oo", "sum(a) + b"},
    {"Take", "-n", "a[:b] if b >= 0 else a[b:]"},
    {"Take", "o-", "a[b]"},
    {"Take", "-nn", "[a.at(i + (0 if b >= 0 else len(a) + b), c) for i in vector::range(abs(b))]"},
    {"Take", "--n", "[a.at(i, c) for i in b]"},
    {"Combinations", "nn", "Combinations(vector::range(a), vector::range(b))"},
    {"Combinations", "--", "([i for i, x in enumerate(a) for y in b], [j for x in a for j, y in enumerate(b)])"},
    {"InvariantMasses", "--------", "[(x + y).mass for x, y in zip(PtEtaPhiMVector(a, b, c, d), PtEtaPhiMVector(e, f, g, h))]"},
    // TTree::Draw's sign of 0 is 1.
    {"sign", "-", "a < 0 ? -1 : 1"},
    {"sign", "--", "copysign(a, b)"},
    {"bool", "-", "a != 0"},
});
// clang-format on

/// The most elements that `Take(v, n, default)` and `Combinations(n, m)` may make up.
constexpr Wide kMaxMadeElements = 10'000;

bool is_of_objects(const Bound& value) {
  return value.object || (value.collection && is_of_objects(value.collection->element));
}

bool fits(const Macro& macro, const std::vector<Bound>& args) {
  return std::ranges::equal(macro.takes, args, [](char wanted, const Bound& arg) {
    return wanted == '-' || (wanted == 'o' ? is_of_objects(arg) : arg.is_scalar() && !may_be_array(*arg.plain));
  });
}

/// ROOT's functions give arrays, on which operators work element by element, even if their macros make lists.
Bound as_roots_arrays(Bound value) {
  if (value.collection) return bound_of(Collection{value.collection->clauses, value.collection->element});
  if (!value.tuple) return value;
  Tuple tuple = *value.tuple;
  for (Bound& item : tuple.items) item = as_roots_arrays(std::move(item));
  return bound_of(std::move(tuple));
}

/// Returns whether `value` is an array of arrays of which only the number of rows can be read.
bool has_unlisted_rows(const Bound& value, const Catalog& catalog) {
  if (!value.is_plain() || value.plain->op != Op::kColumn || value.plain->kind != Kind::kObject) return false;
  return catalog.forms(value.plain->text)[0]->opaque_reason == "an array of arrays";
}

bool is_keyword(const Expr& arg) { return arg.op == Op::kKeyword; }

/// Returns the text of ROOT's Combinations(a, size), which has an array of positions for each slot.
std::string combinations_text(Wide size) {
  std::string text;
  for (int slot = 0; slot < size; ++slot)
    text += fmt::format("[t[{}][0] for t in combinations(enumerate(a), {})], ", slot, size);
  return "(" + text + ")";
}

std::vector<Signature> all_functions() {
  std::vector<Signature> all = plain_functions();
  for (const Macro& macro : kMacros) all.push_back({macro.name, macro.takes.size()});
  for (const PythonFunction& each : python_functions()) all.push_back({each.name, each.least_args});
  return all;
}

}  // namespace

bool is_function(std::string_view name) {
  if (name.starts_with('.') && !kinematic_named(name.substr(1)).empty()) return true;
  return std::ranges::count(all_functions(), canonical_function(name), &Signature::name) > 0;
}

Bound TreeBinder::call(Expr node) {
  const std::string function = canonical_function(node.text);
  if (std::optional<Bound> result = python_call(function, node)) return std::move(*result);
  if (std::optional<Bound> result = table_call(node)) return std::move(*result);
  std::vector<Bound> args;
  const bool has_own_loop = has_own_iteration(function);
  for (Expr& arg : node.args) {
    Expr own = std::exchange(arg, {.place = arg.place});
    args.push_back(has_own_loop ? with_iteration(std::move(own)) : bind(std::move(own)));
  }
  if (function == "passes" && args.size() == 1) args[0] = as_test(std::move(args[0]), node.args[0].place);
  graph_.place = node.place;
  if (function == "Length$" && args.size() == 1 && has_unlisted_rows(args[0], context_.catalog)) {
    graph_.refuse(
        "the values in the rows of {0} are not known, and {0}.size() counts its rows. If skimdex 0.1 indexed these "
        "files, `skimdex index DATASET --tags {0}` reads them anew",
        args[0].plain->text);
  }
  if (std::optional<Bound> result = method_of_objects(function, args, node.place)) return std::move(*result);
  if (function == "vector::range" && args.size() == 1 && args[0].is_scalar() && args[0].plain->kind == Kind::kInteger)
    return {graph_.make(Op::kRange,
                        {graph_.formula("Alt$(a, 0) > b ? c : a", {*args[0].plain, make_integer(kMaxMadeElements),
                                                                   constant_named("None").value()})})};
  if (function == "Combinations" && args.size() == 2 && !args[0].is_scalar() && args[1].is_scalar()) {
    const Expr& size = *args[1].plain;
    if (size.op != Op::kLiteral || size.integer < 1 || size.integer > kMaxArity)
      graph_.refuse("the number to take must be a constant from 1 to {}", kMaxArity);
    return as_roots_arrays(expand(combinations_text(size.integer), args, node.place));
  }
  for (const Macro& macro : kMacros) {
    if (macro.name == function && fits(macro, args))
      return as_roots_arrays(expand(macro.text, std::move(args), node.place));
  }
  if (!is_plain_function(function, args.size())) refuse_call(function, node);
  return operate_on_plain(std::move(node), std::move(args));
}

[[gnu::noinline]] std::optional<Bound> TreeBinder::python_call(const std::string& function, Expr& node) {
  const auto found = std::ranges::find(python_functions(), function, &PythonFunction::name);
  if (found == python_functions().end()) return std::nullopt;
  // Of two values, these are the functions of <cmath>.
  if ((function == "min" || function == "max") && node.args.size() == 2 && std::ranges::none_of(node.args, is_keyword))
    return std::nullopt;
  PythonCall call{graph_, function};
  call.is_in_loop = !locals_.empty();
  for (Expr& arg : node.args) {
    if (!is_keyword(arg)) {
      call.args.push_back(shared(graph_, bind(std::move(arg))));
    } else if (Expr& value = arg.args[0]; arg.text != "key" || function == "replace" || function == "vector") {
      if (!call.keywords.emplace(arg.text, shared(graph_, bind(std::move(value)))).second)
        fail_at(source_, arg.place, "{} is given twice", arg.text);
    } else {
      // `key=abs` is `key=lambda x: abs(x)`.
      const Expr parameter{.op = Op::kName, .place = value.place, .text = "@element"};
      if (value.op == Op::kName && is_function(value.text))
        value = {.op = Op::kLambda,
                 .args = list_of(parameter,
                                 Expr{.op = Op::kCall, .place = value.place, .text = value.text, .args = {parameter}})};
      if (value.op != Op::kLambda) fail_at(source_, value.place, "a key is a function, as in key=lambda m: m.pt");
      call.key = [&](const Bound& element) {
        assign(value.args[0], element);
        Bound key = shared(graph_, bind(std::move(value.args[1])));
        locals_.pop_back();
        return key;
      };
    }
  }
  graph_.place = node.place;
  if (call.args.size() < found->least_args || call.args.size() > found->most_args)
    graph_.refuse("{} does not take {}; write as in {}", function, counted(call.args.size(), "value"), found->example);
  Bound result = found->call(call);
  graph_.place = node.place;
  if (call.key || !call.keywords.empty())
    graph_.refuse("{} has no argument {}=; write as in {}", function, call.key ? "key" : call.keywords.begin()->first,
                  found->example);
  return result;
}

[[gnu::noinline]] std::optional<Bound> TreeBinder::method_of_objects(const std::string& method,
                                                                     const std::vector<Bound>& args, Place place) {
  if (args.empty()) return std::nullopt;
  const Bound& receiver = args[0];
  if (args.size() == 1 && method.starts_with('.') && is_of_objects(receiver) &&
      !kinematic_named(method.substr(1)).empty())
    return member(receiver, std::string(kinematic_named(method.substr(1))));
  // The length of a four-vector is its mass.
  if (method == ".Mag" && args.size() == 1 && receiver.object)
    return member(receiver, receiver.object->member("mass") ? "mass" : "p");
  if (method == "Length$" && args.size() == 1 && !receiver.plain && is_of_objects(receiver))
    return expand("len(a)", args, place);
  // On an array of arrays, as in C++, these count and take rows. Where all rows are as long, they see it flat.
  if (receiver.object || (receiver.plain && (receiver.rows.empty() || !receiver.rows[0].is_array) && method != ".at"))
    return std::nullopt;
  if (method == ".size" && args.size() == 1) return expand("len(a)", args, place);
  if (method == ".empty" && args.size() == 1) return expand("len(a) == 0", args, place);
  const bool is_flat = receiver.is_plain() && (receiver.rows.empty() || !receiver.rows[0].is_array);
  if (method == ".at" && args.size() == 2 && !is_flat) return expand("a[b]", args, place);
  return std::nullopt;
}

[[gnu::noinline]] std::optional<Bound> TreeBinder::table_call(Expr& node) {
  const bool gives_errors = node.text == ".error" && node.args[0].op == Op::kName;
  const std::span<const LookupTable> tables = context_.catalog.tables();
  const auto table = std::ranges::find(tables, gives_errors ? node.args[0].text : node.text, &LookupTable::name);
  if (table == tables.end()) return std::nullopt;
  if (gives_errors) node.args.erase(node.args.begin());
  if (gives_errors && table->errors.empty()) graph_.refuse("the table {} has no errors", table->name);
  if (node.args.size() != table->edges.size())
    graph_.refuse("the table {} takes {}, not {}", table->name, counted(table->edges.size(), "coordinate"),
                  node.args.size());
  std::vector<Bound> coordinates;
  coordinates.reserve(node.args.size());
  for (Expr& arg : node.args) coordinates.push_back(bind(std::exchange(arg, {.place = arg.place})));
  graph_.place = node.place;
  node.op = Op::kLookup;
  node.text = table->packed(gives_errors);
  return operate_on_plain(std::move(node), std::move(coordinates));
}

Bound TreeBinder::expand(std::string_view text, std::vector<Bound> args, Place place) {
  Expr tree = parse(text);
  for_each_node(tree, [&](Expr& part) { part.place = place; });
  TreeBinder inner(context_, source_, 0, Dialect::kOwn);
  for (std::size_t i = 0; i < args.size(); ++i)
    inner.locals_.emplace_back(std::string(1, static_cast<char>('a' + i)), shared(graph_, std::move(args[i])));
  return shared(graph_, inner.bind(std::move(tree)));
}

void TreeBinder::refuse_call(const std::string& function, const Expr& node) {
  const std::vector<Signature> all = all_functions();
  const std::size_t receivers = function.starts_with('.') ? 1 : 0;
  const auto is_named = [&](const Signature& each) { return each.name == function; };
  if (std::ranges::any_of(all, [&](const Signature& each) { return is_named(each) && each.arity == node.args.size(); }))
    graph_.refuse("{} does not take these arguments{}", node.text,
                  receivers == 1 ? "; it is a method of four-vectors, as in Muon[0].deltaR(Jet[0])" : "");
  if (const auto found = std::ranges::find_if(all, is_named); found != all.end())
    graph_.refuse("{} takes {}, not {}", node.text, counted(found->arity - receivers, "argument"),
                  node.args.size() - receivers);
  if (function == "range") graph_.refuse("for the positions of elements, write `for i, x in enumerate(…)`");
  std::vector<std::string> known;
  for (const Signature& each : all) {
    if (each.name.starts_with('.') == (receivers == 1)) known.emplace_back(each.name);
  }
  for (const LookupTable& table : context_.catalog.tables()) known.push_back(table.name);
  const std::string suggestion = suggest(function, known);
  if (receivers == 1 && suggestion.empty())
    graph_.refuse(
        "only .size(), .empty(), .at(), .front(), .back() and the common methods of four-vectors can be called; name a "
        "data member instead");
  graph_.refuse("unknown function '{}'{}", node.text, suggestion);
}

}  // namespace skimdex::expr
