// The part of TreeBinder that resolves names and members.
#include <set>

#include "base/checksum.h"
#include "base/text.h"
#include "expr/bind/four_vectors.h"
#include "expr/bind/tree_binder.h"
#include "expr/definition_size.h"
#include "expr/parser.h"
#include "expr/typing.h"

namespace skimdex::expr {
namespace {

constexpr std::size_t kMaxAliasDepth = 8;

bool holds_objects(const Bound& value) {
  if (value.collection) return holds_objects(value.collection->element);
  return value.object || (value.tuple && std::ranges::any_of(value.tuple->items, holds_objects));
}

/// Returns whether `expr` joins the steps of a region. It is left as it is, so that the index sees each term.
bool is_region(const Expr& expr) {
  return expr.op == Op::kPasses || (expr.op == Op::kAnd && std::ranges::all_of(expr.args, is_region));
}

}  // namespace

const Bound* TreeBinder::local(std::string_view name) const {
  const auto found =
      std::find_if(locals_.rbegin(), locals_.rend(), [&](const auto& each) { return each.first == name; });
  return found == locals_.rend() ? nullptr : &found->second;
}

const std::vector<std::string>& TreeBinder::matches(const std::string& typed_name) {
  const auto [known, is_new] = context_.matches.try_emplace(typed_name);
  if (is_new) known->second = context_.catalog.matches(typed_name);
  return known->second;
}

bool TreeBinder::replaces_branch(const std::string& name) const {
  return std::ranges::count(definitions_, name, &Definition::name) > 0 && !context_.catalog.forms(name).empty();
}

Bound TreeBinder::name(const Expr& node) {
  const std::string& text = node.text;
  const bool is_bare = node.op == Op::kName;
  const std::size_t first_dot = text.find('.');
  std::optional<Bound> found;
  if (const Bound* variable = is_bare ? local(std::string_view(text).substr(0, first_dot)) : nullptr) {
    found = first_dot == std::string::npos ? *variable : member(*variable, text.substr(first_dot + 1));
  } else if (!is_bare || first_dot == std::string::npos || !replaces_branch(text.substr(0, first_dot))) {
    found = find(text, is_bare);
  } else {
    found = member(*find(text.substr(0, first_dot), true), text.substr(first_dot + 1));
  }
  for (std::size_t dot = text.rfind('.'); !found && is_bare && dot != std::string::npos && dot > 0;
       dot = text.rfind('.', dot - 1)) {
    const std::optional<Bound> owner = find(text.substr(0, dot), true);
    if (!owner || !holds_objects(*owner)) continue;
    try {
      found = member(*owner, text.substr(dot + 1));
    } catch (const Error&) {
      // A mistyped column is better answered with the whole name.
      if (!kinematic_named(member_name(text)).empty() || context_.catalog.suggestion(text).empty()) throw;
      refuse_name(text);
    }
  }
  if (!found) refuse_name(text);
  if (found->plain) for_each_node(*found->plain, [&](Expr& part) { part.place = node.place; });
  return std::move(*found);
}

std::optional<Bound> TreeBinder::find(const std::string& name, bool is_bare) {
  if (const auto leaf = context_.leaves.find(name); leaf != context_.leaves.end()) {
    // A field that is an array of arrays is held flat, and its column says how.
    Bound field{leaf->second};
    for (const ColumnInfo* form :
         leaf->second.is_array ? context_.catalog.forms(name) : std::vector<const ColumnInfo*>()) {
      if (field.rows.empty()) std::ranges::transform(form->inner_sizes, std::back_inserter(field.rows), make_integer);
    }
    return field;
  }
  if (is_bare && name == "file") return Bound{Expr{.op = Op::kFile, .kind = Kind::kText}};
  const auto defined = std::ranges::find(definitions_, name, &Definition::name);
  const LabelInfo* label = is_bare ? context_.catalog.label(name) : nullptr;
  if (const auto replaced = context_.replacements.find(name);
      replaced != context_.replacements.end() && (defined != definitions_.end() || label != nullptr))
    return replaced->second;
  if (defined != definitions_.end()) return definition(defined - definitions_.begin());
  if (label != nullptr)
    return Bound{Expr{.op = Op::kLabel, .kind = label->kind, .magnitude = label->magnitude, .text = label->name}};
  const std::vector<std::string>& columns = matches(name);
  if (columns.size() > 1) graph_.refuse("'{}' could be {}", name, join_some(columns));
  std::optional<Bound> objects = context_.stored.find(columns.empty() ? name : columns[0]);
  if (objects && is_bare) objects = with_defined_mass(name, std::move(*objects));
  if (!columns.empty()) return objects;
  if (std::optional<Bound> built_in = is_bare ? find_built_in(name) : std::nullopt) {
    // With branches `pi_*`, `pi` is an object beside others and the constant beside numbers.
    if (objects) objects->plain = built_in->plain;
    return objects ? objects : built_in;
  }
  if (!context_.catalog.formulas(name).empty()) return alias(name);
  return objects ? objects : context_.stored.find_with_prefix(name);
}

Bound TreeBinder::with_defined_mass(const std::string& name, Bound objects) {
  const auto mass = std::ranges::find(definitions_, name + "_mass", &Definition::name);
  const std::shared_ptr<Object> object = objects.collection ? objects.collection->element.object : objects.object;
  if (mass == definitions_.end() || !object || !object->member("pz") || object->member("mass")) return objects;
  const std::optional<Expr> plain = std::exchange(objects.plain, std::nullopt);
  Bound result = expand("replace(a, mass=b)", {objects, definition(mass - definitions_.begin())}, graph_.place);
  result.plain = plain;
  return result;
}

std::optional<Bound> TreeBinder::find_built_in(const std::string& name) {
  const auto counter = [](Op op, Type type) {
    return Bound{Expr{.op = op, .kind = Kind::kInteger, .cpp_type = type, .magnitude = 0x1p48}};
  };
  if (name == "entry" || name == "Entry$" || name == "LocalEntry$") return counter(Op::kEntry, Type::kInt64);
  if (name == "rdfentry_") return counter(Op::kEntry, Type::kUInt64);
  if (name == "Entries$" || name == "LocalEntries$") return counter(Op::kEntryCount, Type::kInt64);
  if (name == "sum_of_weights") {
    if (!context_.catalog.allows_sum_of_weights())
      graph_.refuse("sum_of_weights changes as files are added, so only a command that reads a dataset can use it");
    return Bound{Expr{.op = Op::kSumOfWeights, .kind = Kind::kReal}};
  }
  std::optional<Expr> constant = constant_named(name);
  return constant ? std::optional(Bound{std::move(constant)}) : std::nullopt;
}

Bound TreeBinder::definition(std::size_t index) {
  if (const auto known = context_.definitions.find(index); known != context_.definitions.end()) return known->second;
  const std::string& text = definitions_[index].expression;
  const Dialect dialect = context_.catalog.dialect_of_definition(index);
  Bound body = TreeBinder(context_, text, index, dialect).whole(parse(text, dialect));
  if (body.is_plain()) require_readable(*body.plain, text);
  if (body.is_scalar() && !graph_.content(*body.plain).args.empty() &&
      (context_.catalog.is_stored(index) || !is_region(*body.plain))) {
    // One value for each event can be stored, and so needs a meaning that stands alone.
    Expr alone = write_out(std::move(*body.plain), graph_);
    const std::string key = "=" + digest(meaning_of(alone));
    const Kind kind = alone.kind;
    body.plain = make_node(Op::kDefined, kind, list_of(std::move(alone)));
    body.plain->magnitude = body.plain->args[0].magnitude;
    body.plain->cpp_type = body.plain->args[0].cpp_type;
    body.plain->text = key;
  }
  return context_.definitions[index] = std::move(body);
}

Bound TreeBinder::alias(const std::string& name) {
  if (const auto known = context_.aliases.find(name); known != context_.aliases.end()) return known->second;
  const std::set<std::string> formulas = context_.catalog.formulas(name);
  if (formulas.size() > 1)
    graph_.refuse("the alias {} differs between files: {}", name,
                  join_some(std::vector(formulas.begin(), formulas.end())));
  if (std::ranges::count(context_.open_aliases, name) > 0 || context_.open_aliases.size() == kMaxAliasDepth)
    graph_.refuse("the alias {} refers to itself, or to others more than {} deep", name, kMaxAliasDepth);
  const std::string& text = *formulas.begin();
  context_.open_aliases.push_back(name);
  Bound body;
  try {
    // The tree's author wrote it for TTree::Draw.
    body = shared(graph_, TreeBinder(context_, text, 0, Dialect::kDraw).whole(parse(text, Dialect::kDraw)));
  } catch (const Error& error) {
    fail(error.code(), "in the tree's alias {}: {}", name, error.what());
  }
  context_.open_aliases.pop_back();
  return context_.aliases[name] = std::move(body);
}

Bound TreeBinder::member(const Bound& value, const std::string& path) {
  if (value.collection) return bound_of(Collection{value.collection->clauses, member(value.collection->element, path)});
  if (value.tuple) {
    Tuple members{.presence = value.tuple->presence};
    for (const Bound& item : value.tuple->items) members.items.push_back(member(item, path));
    return bound_of(std::move(members));
  }
  if (!value.object) graph_.refuse("this is {}, and only objects have members", describe(value));
  // The counter `hits..length` lies beside `hits`, and not in it.
  if (std::optional<Bound> counter =
          path.find("..") != std::string::npos || path.starts_with('.') ? value.object->member(path) : std::nullopt)
    return std::move(*counter);
  const std::size_t dot = path.find('.', 1);
  const std::string first = path.substr(0, dot);
  const std::optional<Bound> found = value.object->member(first);
  if (!found) refuse_member(graph_, *value.object, first);
  return dot == std::string::npos ? *found : member(*found, path.substr(dot + 1));
}

void TreeBinder::refuse_name(const std::string& name) {
  if (name == "Sum" || name == "Length" || name == "Alt")
    graph_.refuse("unknown name '{}'; put the cut in single quotes, since a shell expands $(...)", name);
  if (std::ranges::count(context_.catalog.tables(), name, &LookupTable::name) > 0)
    graph_.refuse("{0} is a table; call it with its coordinates, as in {0}(x)", name);
  if (const ColumnInfo* unnamed = context_.catalog.unnamed_flags_like(name))
    graph_.refuse("unknown name '{}'; {} is {}", name, unnamed->name, unnamed->opaque_reason);
  std::set<std::string> owners{"sum_of_weights"};
  for (const auto& [variable, value] : locals_) owners.insert(variable);
  for (const ColumnInfo& column : context_.catalog.columns()) {
    const std::size_t end = column.name.find_first_of("._");
    if (end != std::string::npos) owners.insert(column.name.substr(0, end));
    for (const std::string& prefix : context_.catalog.collection_names().prefixes) {
      if (column.name.starts_with(prefix) && end == std::string::npos) owners.insert(column.name.substr(prefix.size()));
    }
  }
  const std::vector<std::string> others(owners.begin(), owners.end());
  // A name such as `MET_p` is meant for a column.
  std::string hint =
      context_.catalog.suggestion(name, name.find('_') == std::string::npos ? others : std::vector<std::string>());
  if (hint.empty()) hint = suggest(name.substr(0, name.find('.')), others);
  graph_.refuse("unknown name '{}'{}", name, hint);
}

}  // namespace skimdex::expr
