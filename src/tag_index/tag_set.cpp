#include "tag_index/tag_set.h"

#include <set>

#include "base/nested_columns.h"
#include "expr/binder.h"
#include "tag_index/source_batch.h"

namespace skimdex::tag_index {
namespace {

template <typename T, typename Elements>
void store_as(Type type, const Elements& elements, const expr::Flags& present, ColumnData& column) {
  column.type = type;
  T* out = column.extend<T>(elements.size());
  for (std::size_t i = 0; i < elements.size(); ++i) out[i] = present[i] != 0 ? static_cast<T>(elements[i]) : T{};
}

ColumnData stored_form(expr::Value& value, expr::Kind kind, const expr::Flags& present, const std::string& name) {
  ColumnData column;
  if (kind == expr::Kind::kText) {
    column.type = Type::kText;
    for (const std::string_view text : std::get<expr::Texts>(value.data)) column.texts.emplace_back(text);
  } else if (kind == expr::Kind::kBool) {
    store_as<std::uint8_t>(Type::kBool, expr::to_flags(value), present, column);
  } else if (kind == expr::Kind::kReal) {
    store_as<double>(Type::kDouble, expr::to_reals(value), present, column);
  } else {
    expr::Value wide{.data = expr::Wides()};
    expr::promote(value, wide, true);
    const expr::Wides& integers = std::get<expr::Wides>(value.data);
    for (std::size_t i = 0; i < integers.size(); ++i) {
      if (present[i] != 0 && integers[i] > INT64_MAX) {
        fail(ErrorCode::kUnsupported, "the definition of {} reaches 2^63, and is stored as a signed integer", name);
      }
    }
    store_as<std::int64_t>(Type::kInt64, integers, present, column);
  }
  return column;
}

TagLevel tag_level_for(const ColumnInfo& column, const std::vector<std::string>& patterns) {
  const TagLevel most = column.type != Type::kOpaque ? TagLevel::kValues
                        : column.is_array            ? TagLevel::kLength
                                                     : TagLevel::kNothing;
  TagLevel level = TagLevel::kNothing;
  for (const std::string& pattern : patterns) {
    if (pattern == kDefaultTags) {
      // The lengths of inner rows are known only by reading all of their branch.
      if (is_nesting_part(column.name) || !row_lengths_of(column.length_group).empty()) continue;
      level = std::max(level, column.is_array ? TagLevel::kLength : most);
    } else if (pattern.starts_with('!')) {
      if (expr::column_matches(pattern.substr(1), column)) level = TagLevel::kNothing;
    } else if (expr::column_matches(pattern, column)) {
      level = most;
    }
  }
  return level;
}

/// Reads a definition's inputs from stored tags where it can, and else from the file. A read takes only one range.
class TagsOrFileSource final : public ColumnSource {
 public:
  TagsOrFileSource(ColumnSource& file, StoredTags* stored) : file_(file), stored_(stored) {}

  [[nodiscard]] std::uint64_t entries() const override { return file_.entries(); }
  [[nodiscard]] const std::vector<ColumnInfo>& columns() const override { return file_.columns(); }
  [[nodiscard]] double bytes_per_entry(std::size_t column) const override { return file_.bytes_per_entry(column); }

  std::vector<ColumnData> read(std::span<const ColumnRequest> requests, const EntryRanges& entries) override {
    if (stored_ == nullptr) return file_.read(requests, entries);
    std::vector<ColumnData> results(requests.size());
    std::vector<ColumnRequest> lacking;
    std::vector<std::size_t> places;
    for (std::size_t i = 0; i < requests.size(); ++i) {
      const ColumnInfo& column = columns()[requests[i].column];
      const std::string tag = requests[i].lengths_only ? length_tag(column) : column.name;
      if (!stored_->holds(tag)) {
        lacking.push_back(requests[i]);
        places.push_back(i);
      } else if (requests[i].lengths_only) {
        const ColumnData lengths = stored_->read(tag, Type::kUInt32, entries[0]);
        results[i] = {column.type, true};
        results[i].lengths.append(lengths.values<std::uint32_t>());
      } else {
        results[i] = stored_->read(tag, column.type, entries[0]);
      }
    }
    if (lacking.empty()) return results;
    std::vector<ColumnData> from_file = file_.read(lacking, entries);
    for (std::size_t i = 0; i < places.size(); ++i) results[places[i]] = std::move(from_file[i]);
    return results;
  }

 private:
  ColumnSource& file_;
  StoredTags* stored_;
};

}  // namespace

std::string length_tag(const ColumnInfo& array) {
  return array.length_group.empty() ? "#" + array.name : "##" + array.length_group;
}

TagSet::TagSet(const Settings& settings, std::vector<ColumnInfo> columns) : schema_{.columns = std::move(columns)} {
  std::vector<std::string> patterns;
  for (const std::string& tag : settings.tags) {
    patterns.push_back(tag);
    if (tag == kDefaultTags)
      patterns.insert(patterns.end(), settings.profile.tags.begin(), settings.profile.tags.end());
  }
  for (const ColumnInfo& column : schema_.columns) schema_.tag_levels.push_back(tag_level_for(column, patterns));
  expr::Catalog catalog(schema_.columns, settings.definitions);
  catalog.use_collection_names(settings.profile.collections);
  for (const expr::Definition& definition : settings.definitions) {
    // The globs choose among a profile's definitions as among branches.
    const bool is_wanted =
        std::ranges::count(settings.profile.definitions, definition) == 0 ||
        tag_level_for({.name = definition.name, .type = Type::kDouble}, patterns) == TagLevel::kValues;
    if (is_wanted) add_tag(definition.name, catalog);
  }
  for (const Join& join : settings.joins) {
    for (const char* match : {Join::kFoundColumn, Join::kEntryColumn}) {
      for (const ColumnInfo* form : catalog.forms(join.name_of(match)))
        schema_.tag_levels[form - schema_.columns.data()] = TagLevel::kValues;
    }
  }
  for (const std::string& name : settings.ids) {
    if (const std::optional<expr::Expr> id = add_tag(name, catalog); id && id->kind == expr::Kind::kInteger)
      ids_.push_back(id->text);
  }
  if (ids_.size() != settings.ids.size()) ids_.clear();
  // The values of an array of arrays need the lengths of its rows, which are listed before them.
  for (std::size_t i = schema_.columns.size(); i-- > 0;) {
    if (schema_.tag_levels[i] == TagLevel::kNothing) continue;
    for (const ColumnInfo* lengths : catalog.forms(row_lengths_of(schema_.columns[i].length_group)))
      schema_.tag_levels[lengths - schema_.columns.data()] = TagLevel::kValues;
  }
}

std::optional<expr::Expr> TagSet::add_tag(const std::string& name, const expr::Catalog& catalog) {
  expr::Expr expr;
  try {
    expr = expr::compile_name(name, catalog);
  } catch (const Error&) {
    return std::nullopt;  // The file lacks an input, so cuts evaluate the definition from those it has.
  }
  if (expr.op == expr::Op::kColumn || expr.op == expr::Op::kLengthOf) {
    TagLevel& level = schema_.tag_levels[catalog.forms(expr.text)[0] - schema_.columns.data()];
    level = std::max(level, expr.op == expr::Op::kColumn ? TagLevel::kValues : TagLevel::kLength);
    return expr.op == expr::Op::kColumn && !expr.is_array ? std::optional(expr) : std::nullopt;
  }
  bool uses_address = false;
  expr::for_each_node(expr, [&](const expr::Expr& node) { uses_address |= node.op == expr::Op::kFile; });
  if (expr.op != expr::Op::kDefined || uses_address) return std::nullopt;
  if (std::ranges::find(schema_.derived, expr.text) == schema_.derived.end()) {
    schema_.derived.push_back(expr.text);
    derived_.push_back({name, expr});
  }
  return expr;
}

double TagSet::bytes_per_entry(const ColumnSource& source) const {
  double bytes = 0;
  for (std::size_t i = 0; i < schema_.columns.size(); ++i) {
    if (schema_.tag_levels[i] == TagLevel::kValues) bytes += source.bytes_per_entry(i);
    if (schema_.tag_levels[i] != TagLevel::kNothing && schema_.columns[i].is_array) bytes += sizeof(std::uint32_t);
  }
  return bytes + static_cast<double>(derived_.size() * (sizeof(double) + 1));
}

std::vector<TagData> TagSet::read_columns(ColumnSource& source, EntryRange entries, StoredTags* stored) const {
  std::vector<ColumnRequest> requests;
  std::vector<std::size_t> requesters;
  std::vector<TagData> tags;
  const auto add = [&](TagData tag, ColumnRequest request) {
    if (stored != nullptr && stored->holds(tag.name)) {
      tag.data =
          stored->read(tag.name, request.lengths_only ? Type::kUInt32 : schema_.columns[request.column].type, entries);
    } else {
      requests.push_back(request);
      requesters.push_back(tags.size());
    }
    tags.push_back(std::move(tag));
  };
  std::set<std::string> lengths;
  for (std::size_t i = 0; i < schema_.columns.size(); ++i) {
    const ColumnInfo& column = schema_.columns[i];
    if (schema_.tag_levels[i] == TagLevel::kNothing) continue;
    if (column.is_array && lengths.insert(length_tag(column)).second) add({length_tag(column)}, {i, true});
    if (schema_.tag_levels[i] == TagLevel::kValues)
      add({column.name, column.is_array ? length_tag(column) : ""}, {i, false});
  }
  std::vector<ColumnData> columns = requests.empty() ? std::vector<ColumnData>() : source.read(requests, {entries});
  for (std::size_t i = 0; i < requests.size(); ++i) {
    TagData& tag = tags[requesters[i]];
    if (columns[i].rows() != entries.end - entries.begin) fail(ErrorCode::kDamaged, "{} has too few entries", tag.name);
    tag.data = requests[i].lengths_only ? lengths_as_column(columns[i]) : std::move(columns[i]);
  }
  for (const TagData& tag : tags) {
    if (tag.lengths.empty()) continue;
    if (bytes_of(tag.data.lengths) != bytes_of(std::ranges::find(tags, tag.lengths, &TagData::name)->data.bytes)) {
      fail(ErrorCode::kDamaged, "the lengths of {} differ from its counter", tag.name);
    }
  }
  return tags;
}

std::vector<TagData> TagSet::read(ColumnSource& source, EntryRange entries, StoredTags* stored) const {
  std::vector<TagData> tags = read_columns(source, entries, stored);
  // Definitions share inputs, so one pass computes all that are not stored. `due` is keyed by the index in `tags`.
  std::map<std::size_t, const Derived*> due;
  expr::Expr all;
  for (const Derived& derived : derived_) {
    const std::string& name = derived.expr.text;
    tags.push_back({name});
    tags.push_back({presence_tag(name)});
    const std::size_t place = tags.size() - 2;
    if (stored != nullptr && stored->holds(name)) {
      constexpr std::array kTypeOfKind{Type::kBool, Type::kInt64, Type::kDouble, Type::kText};
      tags[place].data = stored->read(name, kTypeOfKind.at(static_cast<std::size_t>(derived.expr.kind)), entries);
      tags[place + 1].data = stored->read(presence_tag(name), Type::kBool, entries);
    } else {
      due[place] = &derived;
      all.args.push_back(derived.expr);
    }
  }
  if (due.empty()) return tags;
  TagsOrFileSource inputs(source, stored);
  for_each_batch(inputs, "", all, {entries}, [&](const SourceBatch& batch) {
    for (const auto& [place, derived] : due) {
      expr::Evaluator evaluator = batch.evaluator();
      expr::Value value = evaluator.value_of(derived->expr);
      if (evaluator.issues().overflow)
        fail(ErrorCode::kUnsupported, "the definition of {} is too large for 64 bits", derived->name);
      expr::Flags present(value.size());
      for (std::size_t i = 0; i < present.size(); ++i) present[i] = value.state(i) == expr::kPresent ? 1 : 0;
      tags[place].data.append(stored_form(value, derived->expr.kind, present, derived->name));
      ColumnData flags{.type = Type::kBool};
      std::ranges::copy(present, flags.extend<std::uint8_t>(present.size()));
      tags[place + 1].data.append(std::move(flags));
    }
  });
  return tags;
}

}  // namespace skimdex::tag_index
