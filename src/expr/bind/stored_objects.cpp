#include "expr/bind/stored_objects.h"

#include <array>
#include <cmath>

#include "base/checksum.h"
#include "base/nested_columns.h"
#include "expr/bind/collections.h"
#include "expr/bind/four_vectors.h"

namespace skimdex::expr {
namespace {

constexpr std::string_view kMemberSeparators = "._:";

// A flat record, such as a flat CAF, writes each member of a vector as an array, and these branches beside them. The
// second stands only beside a vector inside another, whose arrays hold the elements of all its rows.
constexpr const char* kFlatLengthSuffix = "..length";
constexpr const char* kFlatTotalSuffix = "..totarraysize";

Kind kind_of(Type type) {
  if (type == Type::kBool) return Kind::kBool;
  if (is_number(type)) return is_real(type) ? Kind::kReal : Kind::kInteger;
  return type == Type::kText ? Kind::kText : Kind::kObject;
}

std::string type_text(const ColumnInfo& column) {
  return fmt::format("{}{}", name_of(column.type), column.is_array ? "[]" : "");
}

std::string unreadable_text(const ColumnInfo& column) {
  return fmt::format("'{}' cannot be read: it is {}", column.name, column.opaque_reason);
}

bool is_single_object(const ColumnInfo& column) { return column.type == Type::kOpaque && !column.is_array; }

/// Returns what follows `owner` and a separator in a column's name, or else an empty text.
std::string_view member_in(std::string_view column, std::string_view owner) {
  if (column.size() <= owner.size() + 1 || !column.starts_with(owner) ||
      kMemberSeparators.find(column[owner.size()]) == std::string_view::npos)
    return {};
  return column.substr(owner.size() + (column.substr(owner.size(), 2) == ":." ? 2 : 1));
}

}  // namespace

Expr StoredObjects::leaf(const std::string& name) {
  if (const auto given = leaves_.find(leaf_key_of_column(name)); given != leaves_.end()) return given->second;
  const std::vector<const ColumnInfo*> forms = catalog_.forms(name);
  if (forms.empty()) graph_.refuse("the files lack '{}'", name);
  const ColumnInfo& first = *forms[0];
  const bool is_flag = first.type == Type::kBool && !first.is_array;
  if (const ColumnInfo* unnamed = is_flag ? catalog_.unnamed_flags_like(name) : nullptr)
    graph_.refuse("'{}' is not known in some files, where {} is {}", name, unnamed->name, unnamed->opaque_reason);
  Expr leaf{.op = Op::kColumn, .is_array = first.is_array, .cpp_type = first.type, .place = graph_.place, .text = name};
  for (const ColumnInfo* form : forms) {
    if (is_single_object(*form)) graph_.refuse("{}", unreadable_text(*form));
    const bool alike = is_number(form->type) ? is_number(first.type) : form->type == first.type;
    if (!alike || form->is_array != first.is_array || form->inner_sizes != first.inner_sizes ||
        row_lengths_of(form->length_group) != row_lengths_of(first.length_group)) {
      graph_.refuse("'{}' is {} in some files and {} of another kind or shape in others", name, type_text(first),
                    type_text(*form));
    }
    leaf.kind = std::max(leaf.kind, kind_of(form->type));
    leaf.cpp_type = std::max(leaf.cpp_type, form->type);
    if (is_integer(form->type)) leaf.magnitude = std::max(leaf.magnitude, std::exp2(8.0 * size_of(form->type)));
  }
  return leaf;
}

Expr StoredObjects::where_joined(Expr reduction) {
  if (!has_joins_) return reduction;
  std::set<std::string> flags;
  std::set<Wide> seen;
  const auto visit = [&](const auto& self, const Expr& shared) -> void {
    if (shared.op == Op::kNode && !seen.insert(shared.integer).second) return;
    const Expr& node = graph_.content(shared);
    const bool is_array = node.op == Op::kLengthOf || (node.op == Op::kColumn && node.is_array);
    for (const ColumnInfo* form : is_array ? catalog_.forms(node.text) : std::vector<const ColumnInfo*>()) {
      if (!form->presence.empty()) flags.insert(form->presence);
    }
    for (const Expr& arg : node.args) {
      if (node.op != Op::kAlternative &&
          (arg.is_array || node.op == Op::kLoop || node.op == Op::kElement || graph_.content(arg).op == Op::kElement))
        self(self, arg);
    }
  };
  visit(visit, reduction);
  for (const std::string& flag : flags) reduction = graph_.make(Op::kWhen, {graph_.share(reduction), leaf(flag)});
  return reduction;
}

Expr StoredObjects::varied(const std::string& name, Expr stored) {
  const auto replacement = replacements_.find(name);
  if (replacement == replacements_.end()) return stored;
  if (!stored.is_array) return replacement->second;
  Expr node = replacement->second;
  node.op = Op::kSameLength;
  node.integer = 0;
  node.text = fmt::format("{} and its variation", without_nesting(name));
  node.args = {replacement->second, graph_.size_of(stored)};
  return graph_.share(std::move(node));
}

std::vector<Expr> StoredObjects::rows_of(const std::string& name) {
  const ColumnInfo& column = *catalog_.forms(name)[0];
  std::vector<Expr> rows;
  for (std::string_view lengths = row_lengths_of(column.length_group); catalog_.knows(lengths);
       lengths = row_lengths_of(catalog_.forms(lengths)[0]->length_group)) {
    graph_.note_step();
    rows.insert(rows.begin(), leaf(std::string(lengths)));
  }
  for (const std::uint32_t size : column.inner_sizes) rows.push_back(make_integer(size));
  return rows;
}

std::string StoredObjects::innermost_lengths(const std::string& name) const {
  std::string lengths = name;
  while (catalog_.knows(row_lengths_name(lengths))) lengths = row_lengths_name(lengths);
  return lengths == name ? "" : lengths;
}

const std::map<std::string, const ColumnInfo*>& StoredObjects::members_of(const std::string& prefix) {
  const auto [known, is_new] = members_.try_emplace(prefix);
  if (!is_new) return known->second;
  const auto add_members = [&](const std::string& owner) {
    for (const ColumnInfo& column : catalog_.columns()) {
      const std::string_view member = member_in(column.name, owner);
      if (!member.empty() && column.formula.empty() && !is_nesting_part(column.name))
        known->second.try_emplace(std::string(member), &column);
    }
  };
  for (const std::string& suffix : catalog_.collection_names().suffixes) add_members(prefix + suffix);
  // Beside `JetsAux.pt`, a column `Jets_old` is another collection, and no member.
  if (known->second.empty()) add_members(prefix);
  return known->second;
}

bool StoredObjects::has_suffixed_members(const std::string& prefix) {
  const auto& members = members_of(prefix);
  return !members.empty() && member_in(members.begin()->second->name, prefix).empty();
}

std::string StoredObjects::column_to_count(const std::map<std::string, const ColumnInfo*>& members) const {
  std::map<std::string_view, int> arrays_in_group;
  int surplus_of_arrays = 0;
  for (const auto& [name, column] : members) {
    const std::string_view quantity = kinematic_named(name);
    // What has a momentum is as its momentum is, whatever else shares its prefix.
    if ((quantity == "pt" || quantity == "px") && is_number(column->type) && column->inner_sizes.empty())
      return column->is_array ? column->name : "";
    if (!is_single_object(*column)) surplus_of_arrays += column->is_array ? 1 : -1;
    if (column->is_array) ++arrays_in_group[column->length_group];
  }
  const ColumnInfo* best = nullptr;
  for (const auto& [name, column] : members) {
    if (!column->is_array || !column->inner_sizes.empty() || !row_lengths_of(column->length_group).empty()) continue;
    if (best == nullptr || arrays_in_group[column->length_group] > arrays_in_group[best->length_group]) best = column;
  }
  return best != nullptr && surplus_of_arrays >= 0 ? best->name : "";
}

std::string StoredObjects::flat_vector_of(std::string name) const {
  const auto go_outwards = [&] { name.resize(name.find('.') == std::string::npos ? 0 : name.rfind('.')); };
  // The lengths of a vector's rows are members of what holds the vector.
  if (const std::size_t suffix = name.find(".."); suffix != std::string::npos) {
    name.resize(suffix);
    go_outwards();
  }
  while (!name.empty() && !catalog_.knows(name + kFlatLengthSuffix) && !catalog_.knows(name + kFlatTotalSuffix))
    go_outwards();
  return name;
}

std::optional<std::string> StoredObjects::column_to_count_in_flat_record(const std::string& prefix) {
  const std::string vector = flat_vector_of(prefix);
  bool holds_vectors = false;
  for (const auto& [name, column] : members_of(prefix)) {
    if (!vector.empty() && column->is_array && flat_vector_of(column->name) == vector) return column->name;
    holds_vectors |= name.ends_with(kFlatLengthSuffix);
  }
  return holds_vectors || !vector.empty() ? std::optional("") : std::nullopt;
}

Bound StoredObjects::inner_flat_vector(const std::string& name, const Row& row) {
  const std::array lengths{checked(leaf(name + kFlatLengthSuffix), row, 1)};
  const Collection all = as_collection(graph_, find(name).value());
  return nested_row(graph_, lengths, row.position, [&](const Expr& position) { return picked(graph_, all, position); });
}

std::optional<Bound> StoredObjects::find(const std::string& name) {
  if (const auto known = found_.find(name); known != found_.end()) return known->second;
  std::optional<Bound> found = column_of_event(name);
  if (!found && !members_of(name).empty()) {
    const std::string counted = column_to_count_in_flat_record(name).value_or(column_to_count(members_of(name)));
    found = counted.empty() ? object(name, std::nullopt) : collection(name, counted);
  }
  return found_[name] = std::move(found);
}

std::optional<Bound> StoredObjects::find_with_prefix(const std::string& name) {
  for (const std::string& prefix : catalog_.collection_names().prefixes) {
    if (!members_of(prefix + name).empty()) return find(prefix + name);
  }
  return std::nullopt;
}

std::optional<Bound> StoredObjects::column_of_event(const std::string& name) {
  const std::vector<const ColumnInfo*> forms = catalog_.forms(name);
  if (forms.empty()) return std::nullopt;
  const ColumnInfo& column = *forms[0];
  if (std::ranges::all_of(forms, [](const ColumnInfo* form) { return is_single_object(*form); }) &&
      !members_of(name).empty()) {
    if (has_suffixed_members(name)) return object(name, std::nullopt);
    // ATLAS stores a collection as an object whose members are arrays of one length.
    const std::string counted = column_to_count(members_of(name));
    return !counted.empty() && kinematic_named(counted.substr(name.size() + 1)) == "pt" ? collection(name, counted)
                                                                                        : object(name, std::nullopt);
  }
  Bound bound{varied(name, leaf(name))};
  if (column.type != Type::kOpaque) {
    bound.rows = rows_of(name);
  } else if (const std::string values = flat_values_name(name); catalog_.knows(values)) {
    bound = {varied(values, leaf(values)), rows_of(values)};
  } else if (has_suffixed_members(name)) {
    // A skim may have kept the members alone, so they count the objects wherever they can.
    const std::string counted = column_to_count(members_of(name));
    const bool has_momentum = !counted.empty() && !kinematic_named(member_name(counted)).empty();
    return collection(name, has_momentum ? counted : name);
  } else if (!members_of(name).empty()) {
    bound.collection = collection(name, name).collection;
    return bound;
  }
  if (column.presence.empty()) return bound;
  Bound joined = chosen(graph_, leaf(column.presence), bound, {constant_named("None")});
  // Where the join has no such event, an array is empty, and as a collection it is missing.
  if (column.is_array) bound.collection = joined.collection;
  return column.is_array ? bound : joined;
}

Bound StoredObjects::collection(const std::string& prefix, const std::string& counted) {
  std::vector<Expr> rows = rows_of(counted);
  const bool is_column = prefix == counted;
  // The rows of a nested column count its outermost collection.
  const std::string outermost = !rows.empty() && rows[0].is_array ? rows[0].text : counted;
  Row row{.variable = graph_.new_variable(), .count = graph_.size_of(leaf(outermost)), .counted = outermost};
  for (const Expr& size : outermost == counted ? rows : std::vector<Expr>())
    row.count = graph_.link(Op::kQuotient, row.count, size);
  if (const std::string& presence = catalog_.forms(counted)[0]->presence; !presence.empty())
    row.count = graph_.make(Op::kWhen, {row.count, leaf(presence)});
  row.position = graph_.position(row.variable, row.count);
  const auto object_at = [&](const Expr& position) {
    return object(prefix, Row{position, rows.size(), row.variable, row.count, row.counted});
  };
  const bool has_own_rows = is_column && !innermost_lengths(prefix).empty();
  return bound_of(
      Collection{{{row.variable, row.count}},
                 has_own_rows ? column_of_row(prefix, row) : nested_row(graph_, rows, row.position, object_at)});
}

Bound StoredObjects::object(const std::string& prefix, const std::optional<Row>& row) {
  const Object::List names = [this, prefix] {
    std::vector<std::string> all;
    for (const auto& [name, column] : members_of(prefix)) all.push_back(name);
    return all;
  };
  const Object::Find stored = [this, prefix, row](const std::string& name) { return member(prefix, name, row); };
  const std::vector<const ColumnInfo*> forms = catalog_.forms(prefix);
  return bound_of(
      Object([this, names, stored](const std::string& name) { return find_member(graph_, name, names, stored); }, names,
             forms.empty() || row ? "" : unreadable_text(*forms[0])));
}

std::optional<Bound> StoredObjects::member(const std::string& prefix, const std::string& name,
                                           const std::optional<Row>& row) {
  if (name == kPresenceMember) return Bound{make_flag(true)};
  if (name == kIdentityMember) return Bound{identity(prefix, row)};
  if (const std::string inner = prefix + "." + name; row && catalog_.knows(inner + kFlatTotalSuffix))
    return inner_flat_vector(inner, *row);
  if (const auto found = members_of(prefix).find(name); found != members_of(prefix).end()) {
    const ColumnInfo& column = *found->second;
    if (row && is_single_object(column) && !members_of(column.name).empty()) return object(column.name, row);
    return row && column.is_array ? column_of_row(column.name, *row) : find(column.name);
  }
  for (const char separator : kMemberSeparators) {
    const std::string inner = fmt::format("{}{}{}", prefix, separator, name);
    if (!members_of(inner).empty()) return row ? object(inner, row) : find(inner);
  }
  return std::nullopt;
}

Bound StoredObjects::column_of_row(const std::string& name, const Row& row) {
  const ColumnInfo& column = *catalog_.forms(name)[0];
  const std::string lengths = column.type == Type::kOpaque ? innermost_lengths(name) : "";
  const std::string values = column.type != Type::kOpaque             ? name
                             : catalog_.knows(flat_values_name(name)) ? flat_values_name(name)
                                                                      : "";
  if (values.empty() && members_of(name).empty()) graph_.refuse("{}", unreadable_text(column));
  std::vector<Expr> rows = rows_of(!values.empty() ? values : !lengths.empty() ? lengths : name);
  if (values.empty() && !lengths.empty()) rows.push_back(leaf(lengths));
  if (rows.size() < row.depth) graph_.refuse("'{}' is no member of these objects; use it by its own name", name);

  Expr array = values.empty() ? Expr() : leaf(values);
  if (row.depth == 0 && !rows.empty() && rows[0].is_array) {
    rows[0] = checked(rows[0], row, 1);
  } else if (row.depth == 0 && !values.empty()) {
    Wide size = 1;
    for (const Expr& each : rows) size *= each.integer;
    array = checked(array, row, size);
  }
  array = varied(values, std::move(array));
  if (rows.empty() && !values.empty()) return {graph_.element(array, row.variable)};
  return nested_row(graph_, std::span(rows).subspan(row.depth), row.position, [&](const Expr& position) {
    if (!values.empty()) return Bound{graph_.make(Op::kIndex, {array, position})};
    return object(name, Row{position, rows.size(), row.variable, row.count, row.counted});
  });
}

Expr StoredObjects::checked(const Expr& array, const Row& row, Wide size) {
  const auto groups_of = [&](const std::string& name, Wide multiple) {
    std::set<std::string> groups;
    for (const ColumnInfo* form : catalog_.forms(name))
      groups.insert(multiple == 1 ? form->length_group : fmt::format("{}[{}]", form->length_group, multiple));
    return groups;
  };
  const std::set<std::string> own = groups_of(array.text, 1);
  const bool fits =
      array.text == row.counted || (!own.contains("") && std::ranges::includes(groups_of(row.counted, size), own));
  // A pipeline may have given the field other values.
  if (fits && !leaves_.contains(leaf_key_of_column(array.text))) return array;
  Expr node = array;
  node.op = Op::kSameLength;
  node.is_array = true;
  node.text = fmt::format("{} and {}", without_nesting(array.text), without_nesting(row.counted));
  node.args = {array, size == 1 ? row.count : graph_.link(Op::kMultiply, row.count, make_integer(size))};
  return graph_.share(std::move(node));
}

Expr StoredObjects::identity(const std::string& name, const std::optional<Row>& row) {
  // `Jets` and `JetsAuxDyn` have the same objects.
  std::string prefix = name;
  for (const std::string& suffix : catalog_.collection_names().suffixes) {
    if (name.ends_with(suffix)) prefix = name.substr(0, name.size() - suffix.size());
  }
  // It depends on the name alone, so that a stored definition has the same meaning wherever it is used.
  const Wide first = Wide{checksum(prefix) >> 36} << 32;
  if (const std::string& owner = prefixes_by_identity_.try_emplace(first, prefix).first->second; owner != prefix)
    graph_.refuse("the objects of {} and {} cannot be told apart; compare their positions", owner, prefix);
  return row ? graph_.link(Op::kAdd, row->position, make_integer(first)) : make_integer(first);
}

}  // namespace skimdex::expr
