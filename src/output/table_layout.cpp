#include "output/table_layout.h"

#include <fmt/ranges.h>

#include "base/error_context.h"
#include "base/text.h"
#include "expr/binder.h"
#include "expr/value_forms.h"
#include "query/columns.h"
#include "query/scope.h"

namespace skimdex::output {
namespace {

/// RNTuples allow no dots in a name, and the leaves of a TTree no colons. In the name of a stored column, other signs
/// give way to underscores too. An expression needs a name from the user.
std::string branch_name(std::string name, const expr::Catalog& catalog) {
  const auto is_unfit = [](unsigned char c) {
    return c <= ' ' || std::string_view("[]()/\\*+-<>=!&|?,%\"").find(c) != std::string_view::npos;
  };
  if (std::ranges::any_of(name, is_unfit) && !catalog.matches(name).empty()) {
    std::erase(name, ']');
    std::ranges::replace_if(name, is_unfit, '_');
  }
  std::ranges::replace_if(name, [](char c) { return c == '.' || c == ':'; }, '_');
  if (name.empty() || std::ranges::any_of(name, is_unfit))
    fail(ErrorCode::kBadRequest, "'{}' cannot name a branch; give it a name with --define NAME=EXPRESSION", name);
  return name;
}

bool can_count(const std::string& name, const expr::Catalog& catalog) {
  const std::vector<const ColumnInfo*> forms = catalog.forms(name);
  return !forms.empty() && std::ranges::all_of(forms, [](const ColumnInfo* form) {
    return !form->is_array && is_integer(form->type) && size_of(form->type) <= sizeof(std::int32_t);
  });
}

}  // namespace

bool stands_for_objects(const std::string& text, const expr::Catalog& catalog) {
  try {
    return expr::names_objects(text, catalog);
  } catch (const Error&) {
    return false;
  }
}

std::vector<WantedColumn> parts_as_columns(const std::string& name, const std::string& source,
                                           const expr::ValueParts& parts) {
  std::vector<WantedColumn> columns;
  columns.reserve(parts.paths.size());
  for (const std::vector<std::string>& path : parts.paths)
    columns.push_back({path.empty() ? name : fmt::format("{}_{}", name, fmt::join(path, "_")), {source, path}});
  return columns;
}

std::string stored_counter(const std::string& name, const expr::Catalog& catalog) {
  std::set<std::string> counters;
  for (const ColumnInfo* form : catalog.forms(name)) {
    // An RNTuple that was imported from NanoAOD has `nMuon` as the size of an anonymous collection.
    const bool is_imported = form->length_group.starts_with("_collection") && !form->length_group.ends_with(']');
    const std::string counter = is_imported ? 'n' + name.substr(0, name.find('_')) : form->length_group;
    counters.insert(form->is_array && form->inner_sizes.empty() && can_count(counter, catalog) ? counter : "");
  }
  return counters.size() == 1 ? *counters.begin() : "";
}

std::string source_of_name(const std::string& name, const expr::Catalog& catalog) {
  return catalog.label(name) != nullptr && !catalog.knows(name) ? name : '`' + name + '`';
}

std::size_t TableLayout::schemas_with(const std::string& column) const {
  const tag_index::Manifest& manifest = snapshot_->manifest();
  const std::vector<const ColumnInfo*> forms = snapshot_->catalog().forms(column);
  return std::ranges::count_if(schemas_, [&](std::uint32_t schema) {
    return std::ranges::any_of(forms, [&](const ColumnInfo* form) {
      return manifest.schemas[schema].tag_levels[form - manifest.columns.data()] != tag_index::TagLevel::kAbsent;
    });
  });
}

Type TableLayout::type_of(const std::string& column) const {
  const std::vector<const ColumnInfo*> forms = snapshot_->catalog().forms(column);
  Type type = forms.at(0)->type;
  for (const ColumnInfo* form : forms) {
    if (form->type != type) type = common_type(type, form->type).value_or(Type::kOpaque);
  }
  return type;
}

bool TableLayout::may_lack(const expr::Expr& leaf) const {
  if (leaf.op != expr::Op::kLabel) return schemas_with(leaf.text) < schemas_.size();
  return std::ranges::any_of(schemas_, [&](std::uint32_t schema) {
    return expr::label_value(snapshot_->manifest().schemas[schema].labels, leaf.text).empty();
  });
}

void TableLayout::take_name(const std::string& name) {
  if (!places_.emplace(name, columns_.size()).second)
    fail(ErrorCode::kBadRequest, "the output would have two columns {}; leave one out, or name it otherwise", name);
}

void TableLayout::add(WantedColumn wanted) {
  const expr::CompiledPart part = with_error_context(
      "the column " + wanted.name, [&] { return expr::compile_part(wanted.request, snapshot_->catalog()); });
  const bool is_for_root = wanted.missing != Missing::kNull;
  const expr::Expr& values = part.values;
  Column column{.length_columns = part.lengths.size()};
  ColumnForm& form = column.form;
  form.name = is_for_root ? branch_name(wanted.name, snapshot_->catalog()) : wanted.name;
  form.type = wanted.type.value_or(expr::own_type(values, std::bind_front(&TableLayout::type_of, this)));
  form.depth = std::max<std::size_t>(part.lengths.size(), values.is_array ? 1 : 0);
  if (!wanted.counter.empty() && form.depth == 1 && is_number(form.type)) {
    form.counter = branch_name(wanted.counter, snapshot_->catalog());
    column.counter = places_.at(form.counter);
  }
  if (wanted.missing == Missing::kFlagged && !is_real(form.type)) {
    column.has_flag = expr::can_be_missing(values, std::bind_front(&TableLayout::may_lack, this));
    if (column.has_flag) take_name("has_" + form.name);
  }
  if (wanted.missing == Missing::kZero && wanted.is_written && values.op == expr::Op::kColumn && may_lack(values))
    zero_filled_.push_back(form.name);
  take_name(form.name);
  if (wanted.name != form.name) places_.emplace(wanted.name, columns_.size());
  column.wanted = std::move(wanted);
  columns_.push_back(std::move(column));
}

std::vector<expr::PartRequest> TableLayout::requests() const {
  std::vector<expr::PartRequest> all;
  all.reserve(columns_.size());
  for (const Column& column : columns_) all.push_back(column.wanted.request);
  return all;
}

std::vector<ColumnForm> TableLayout::forms() const {
  std::vector<ColumnForm> all;
  for (const Column& column : columns_) {
    const ColumnForm& form = column.form;
    if (column.wanted.is_written) all.push_back(form);
    if (column.has_flag) all.push_back({"has_" + form.name, Type::kBool, form.depth, form.counter});
  }
  return all;
}

TableLayout layout_of_columns(const tag_index::Snapshot& snapshot, const Cut& cut,
                              const std::vector<std::string>& texts, bool is_for_root) {
  const expr::Catalog& catalog = snapshot.catalog();
  // Each is a name and its source.
  std::vector<std::pair<std::string, std::string>> values;
  const auto add_plain = [&](const std::vector<std::string>& some) {
    for (const query::RowColumn& column : query::row_columns(snapshot, some))
      values.emplace_back(column.name, column.text);
  };
  if (texts.empty()) add_plain({});
  for (const std::string& text : texts) {
    const std::string source(trimmed(text));
    stands_for_objects(source, catalog) ? void(values.emplace_back(source, source)) : add_plain({source});
  }
  std::set<std::string> names;
  for (const auto& [name, source] : values) names.insert(name);

  TableLayout layout(snapshot, query::Scope(snapshot, cut).schemas());
  const Missing missing = is_for_root ? Missing::kFlagged : Missing::kNull;
  for (const auto& [name, source] : values) {
    if (layout.has(name)) continue;
    const expr::ValueParts parts = expr::parts_of_value(source, catalog);
    std::string counter;
    if (is_for_root && parts.has_length) {
      const std::string stored = stored_counter(name, catalog);
      counter = stored.empty() ? 'n' + name : stored;
      // `Muon` and the stored `nMuon` may both be asked for.
      const bool is_stored = can_count(counter, catalog) && (!stored.empty() || names.contains(counter));
      if (!layout.has(counter)) {
        layout.add({counter,
                    {is_stored ? source_of_name(counter, catalog) : source, {}, !is_stored},
                    "",
                    is_stored ? std::nullopt : std::optional(Type::kInt32),
                    Missing::kBlank});
      }
    }
    for (WantedColumn& column : parts_as_columns(name, source, parts)) {
      column.counter = counter;
      column.missing = missing;
      layout.add(std::move(column));
    }
  }
  if (layout.columns().empty()) fail(ErrorCode::kBadRequest, "there is no column to write");
  return layout;
}

}  // namespace skimdex::output
