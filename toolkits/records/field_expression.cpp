#include "records/field_expression.h"

#include "base/nested_columns.h"
#include "base/text.h"
#include "expr/binder.h"
#include "expr/evaluate.h"
#include "expr/functions.h"
#include "expr/parser.h"
#include "expr/typing.h"
#include "expr/value_forms.h"
#include "records/dates.h"

namespace skimdex::records {
namespace {

constexpr std::size_t kMaxBindings = 4096;

/// A field's shape is one character: a letter indexed by Kind (upper case for an array), or a special shape below.
constexpr std::string_view kKindLetters = "birto";
constexpr char kAbsentShape = '-';
constexpr char kEmptyArrayShape = '[';
constexpr char kUnreadableShape = '?';
/// Marks a NaN or an infinity. It may have been the JSON string "nan" or "inf", and is read so where text is needed.
constexpr char kNonFiniteShape = '*';
constexpr std::size_t kMaxWordsToTry = 6;

bool is_array_shape(char shape) { return shape == kEmptyArrayShape || std::isupper(shape) != 0; }
expr::Kind kind_of_shape(char shape) {
  return static_cast<expr::Kind>(kKindLetters.find(static_cast<char>(std::tolower(shape))));
}
char array_shape(char letter) { return static_cast<char>(std::toupper(letter)); }

/// Maps the variant index of a Scalar or a FieldValue to its shape. '0' is the shape of null.
constexpr std::string_view kLettersByIndex = "0biirt[?";

char shape_of(const FieldValue* value) {
  if (value == nullptr) return kAbsentShape;
  if (is_not_finite(*value)) return kNonFiniteShape;
  const auto* elements = std::get_if<std::vector<Scalar>>(value);
  if (elements == nullptr || elements->empty()) return kLettersByIndex[value->index()];
  std::size_t least = SIZE_MAX;
  std::size_t most = 0;
  for (const Scalar& element : *elements) {
    if (element.index() > 0) least = std::min(least, element.index());
    most = std::max(most, element.index());
  }
  const char letter = most == 0 ? 'i' : kLettersByIndex[most];
  return letter == 't' && least < most ? kUnreadableShape : array_shape(letter);
}

/// A definition such as `simulated ? genWeight : 1` has values even where the file lacks one of its branches.
bool is_lacking(const expr::Value& value) { return value.is_absent && !has_present(value, 0, value.size()); }

char shape_of(const BatchColumn* column) {
  if (column == nullptr || is_lacking(column->value)) return kAbsentShape;
  const char letter = column->info.type == Type::kOpaque ? 'o' : "biirt"[column->value.data.index()];
  return column->value.offsets ? array_shape(letter) : letter;
}

template <typename Elements, typename Variant>
void add_element(const Variant& from, expr::Value& value) {
  auto& elements = std::get<Elements>(value.data);
  using Element = typename Elements::value_type;
  if (from.index() == 0 || !value.states.empty()) {
    while (value.states.size() < elements.size()) value.states.push_back(expr::kPresent);
    value.states.push_back(from.index() == 0 ? expr::kMissing : expr::kPresent);
  }
  elements.push_back(std::visit(
      []<typename Held>(const Held& held) -> Element {
        if constexpr (std::is_constructible_v<Element, const Held&>) return static_cast<Element>(held);
        if constexpr (std::is_same_v<Elements, expr::Texts> && std::is_same_v<Held, double>)
          return non_finite_text(held);
        return Element{};
      },
      from));
}

template <typename Elements>
expr::Value collected(std::span<const FieldValue* const> fields, bool is_array) {
  expr::Value value{.data = Elements()};
  expr::Positions lengths;
  for (const FieldValue* field : fields) {
    if (!is_array) {
      add_element<Elements>(*field, value);
      continue;
    }
    const auto& elements = std::get<std::vector<Scalar>>(*field);
    lengths.push_back(elements.size());
    for (const Scalar& element : elements) add_element<Elements>(element, value);
  }
  if (is_array) value.offsets = expr::offsets_from(lengths);
  return value;
}

bool is_beyond_int64(const FieldValue* field) {
  const auto* elements = std::get_if<std::vector<Scalar>>(field);
  const auto is_large = [](const auto& value) { return std::holds_alternative<std::uint64_t>(value); };
  return elements == nullptr ? is_large(*field) : std::ranges::any_of(*elements, is_large);
}

/// Collects fields, which must all have the given shape, into one column.
expr::Value value_of_fields(std::span<const FieldValue* const> fields, char shape) {
  const bool is_array = is_array_shape(shape);
  switch (kind_of_shape(shape)) {
    case expr::Kind::kBool: return collected<expr::Flags>(fields, is_array);
    case expr::Kind::kReal: return collected<expr::Reals>(fields, is_array);
    case expr::Kind::kText: return collected<expr::Texts>(fields, is_array);
    default:
      return std::ranges::any_of(fields, is_beyond_int64) ? collected<expr::Wides>(fields, is_array)
                                                          : collected<expr::Integers>(fields, is_array);
  }
}

expr::Value lengths_of(const expr::Value& array) {
  expr::Integers lengths(array.offsets->size() - 1);
  for (std::size_t row = 0; row < lengths.size(); ++row)
    lengths[row] = (*array.offsets)[row + 1] - (*array.offsets)[row];
  expr::Value value{.data = std::move(lengths), .is_absent = array.is_absent};
  if (value.is_absent) value.states = expr::Flags(value.size(), expr::kMissing);
  return value;
}

/// Adds the fields that a parsed tree names, also through the definitions of its objects.
void add_field_names(expr::Expr& parsed, const ObjectNames& objects, std::set<std::string>& fields,
                     std::set<std::string>& seen) {
  expr::for_each_free_name(parsed, [&](const expr::Expr& node) {
    if (!names_field(node) || !seen.insert(node.text).second) return;
    if (objects.is_field(node.text)) {
      fields.insert(node.text);
    } else if (const expr::Definition* definition = objects.definition_of(node.text)) {
      expr::Expr inner = expr::parse(definition->expression);
      add_field_names(inner, objects, fields, seen);
    }
  });
}

std::set<std::string> field_names_in(expr::Expr& parsed, const ObjectNames& objects) {
  std::set<std::string> fields;
  std::set<std::string> seen;
  add_field_names(parsed, objects, fields, seen);
  return fields;
}

bool may_speak_of_objects(const expr::Expr& parsed) {
  switch (parsed.op) {
    case expr::Op::kMember:
    case expr::Op::kTuple:
    case expr::Op::kList:
    case expr::Op::kComprehension:
    case expr::Op::kIs:
    case expr::Op::kContains: return true;
    case expr::Op::kCall:
      if (!expr::is_plain_function(expr::canonical_function(parsed.text), parsed.args.size()) &&
          expr::is_function(parsed.text))
        return true;
      [[fallthrough]];
    default: return parsed.op == expr::Op::kKeyword || std::ranges::any_of(parsed.args, may_speak_of_objects);
  }
}

}  // namespace

bool stands_for_objects(const std::string& text, const ObjectNames& objects) {
  expr::Expr parsed = expr::parse(text);
  expr::Leaves leaves;
  for (const std::string& name : field_names_in(parsed, objects))
    leaves[name] = {.op = expr::Op::kAbsent, .kind = expr::Kind::kInteger, .text = name};
  return expr::names_objects(text, objects.catalog(), leaves);
}

FieldExpression::FieldExpression(std::string text, Use use, SharedObjectNames objects)
    : text_(std::move(text)), use_(use) {
  if (objects || !may_speak_of_objects(expr::parse(text_)))
    use_objects(objects ? std::move(objects) : std::make_shared<const ObjectNames>());
}

void FieldExpression::use_objects(SharedObjectNames objects) {
  objects_ = std::move(objects);
  expr::Expr parsed = expr::parse(text_);
  fields_ = add_time_suffixes(parsed, *objects_);
  std::set<std::string> names = field_names_in(parsed, *objects_);
  names_.assign(names.begin(), names.end());
  object_columns_.clear();
  tree_ = bind(std::string(names_.size(), kAbsentShape));
  expr::for_each_node(tree_, [&](const expr::Expr& node) {
    if (node.op == expr::Op::kColumn || node.op == expr::Op::kLengthOf) object_columns_.insert(node.text);
  });
  names.insert(object_columns_.begin(), object_columns_.end());
  names_.assign(names.begin(), names.end());
  for (const std::string& name : names_) fields_.try_emplace(std::string(without_time_suffix(name)));
  needs_number_.assign(names_.size(), false);
  for_each_use(tree_, use_ != Use::kValue, [&](const std::string& name, FieldUse own) {
    if (!has_time_suffix(name)) fields_[name].add(own);
    if (own.is_number) needs_number_[std::ranges::lower_bound(names_, name) - names_.begin()] = true;
  });
}

expr::Expr FieldExpression::bind(const std::string& shapes) const {
  expr::Leaves leaves;
  for (std::size_t i = 0; i < names_.size(); ++i) {
    const char shape = shapes[i];
    if (shape == kUnreadableShape) {
      fail(ErrorCode::kBadRequest, "{0} is an object, or mixes text and numbers; name a member, as in {0}.x",
           without_time_suffix(names_[i]));
    }
    expr::Expr leaf;
    leaf.op = shape == kAbsentShape      ? expr::Op::kAbsent
              : std::isalpha(shape) != 0 ? expr::Op::kColumn
                                         : expr::Op::kEmpty;
    leaf.kind = leaf.op == expr::Op::kColumn ? kind_of_shape(shape) : expr::Kind::kInteger;
    leaf.is_array = is_array_shape(shape);
    leaf.magnitude = leaf.kind == expr::Kind::kBool ? 1 : 0x1p64;
    leaf.text = names_[i];
    if (objects_->is_field(names_[i]) && !is_nesting_part(names_[i])) leaves[names_[i]] = leaf;
    if (!object_columns_.contains(names_[i])) continue;
    // Objects take their shape from the catalog, even where an event lacks a field.
    if (const ColumnInfo& column = *objects_->catalog().forms(names_[i]).at(0);
        leaf.op != expr::Op::kColumn && column.is_array)
      leaf.is_array = true;
    leaves[expr::leaf_key_of_column(names_[i])] = std::move(leaf);
  }
  expr::Expr parsed = expr::parse(text_);
  add_time_suffixes(parsed, *objects_);
  expr::Expr expr = expr::compile(std::move(parsed), text_, objects_->catalog(), leaves);
  if (use_ != Use::kValue) expr::require_number(expr, text_);
  return expr;
}

FieldExpression::Binding FieldExpression::new_binding(const std::string& shapes) const {
  Binding binding;
  const std::size_t non_finite = std::min<std::size_t>(std::ranges::count(shapes, kNonFiniteShape), kMaxWordsToTry);
  // Each bit of `choice` says whether one of the non-finite values is read as text.
  for (std::size_t choice = 0; choice < std::size_t{1} << non_finite; ++choice) {
    binding.shapes = shapes;
    for (std::size_t bits = choice; char& shape : binding.shapes) {
      if (shape == kNonFiniteShape) shape = (std::exchange(bits, bits >> 1) & 1) != 0 ? 't' : 'r';
    }
    try {
      binding.expr = bind(binding.shapes);
      binding.bind_error.clear();
      break;
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kCancelled) throw;
      const std::string_view message = error.what();
      if (choice == 0) binding.bind_error = message.substr(0, message.find('\n'));
    }
  }
  return binding;
}

std::shared_ptr<const FieldExpression::Binding> FieldExpression::binding_for(const std::string& shapes,
                                                                             const EventBatch& batch) const {
  const std::scoped_lock lock(mutex_);
  if (const auto known = bindings_.find(shapes); known != bindings_.end()) return known->second;
  auto binding = std::make_shared<const Binding>(new_binding(shapes));
  if (bindings_.size() < kMaxBindings || batch.is_columnar()) bindings_[shapes] = binding;
  return binding;
}

bool FieldExpression::takes_dates(const Event& event, const std::string& leaf) const {
  if (has_time_suffix(leaf) || leaf == "time") return true;
  std::list<FieldValue> members;
  return fields_.at(leaf).may_be_time && std::ranges::any_of(fields_, [&](const auto& other) {
           const auto& [name, use] = other;
           return name != leaf && use.may_be_time &&
                  (name == "time" || std::get_if<std::string>(find_field(event, name, members)) != nullptr);
         });
}

const FieldValue* FieldExpression::input_of(const Event& event, std::size_t name, std::list<FieldValue>& made) const {
  const std::string& leaf = names_[name];
  const FieldValue* field = find_field(event, without_time_suffix(leaf), made);
  const auto* text = std::get_if<std::string>(field);
  if (text == nullptr || !(needs_number_[name] || has_time_suffix(leaf))) return field;
  if (const std::optional<double> real = number_in<double>(*text)) {
    if (const std::optional<std::int64_t> integer = number_in<std::int64_t>(*text)) return &made.emplace_back(*integer);
    // A string such as 1234E005 is more likely an identifier, and a very long integer would lose digits.
    return text->size() > 4 && text->find_first_of(".+-", 1) == std::string::npos ? field : &made.emplace_back(*real);
  }
  const std::optional<ClockTime> date = takes_dates(event, leaf) ? date_in(trimmed(*text)) : std::nullopt;
  if (!date) return field;
  return &made.emplace_back(leaf.ends_with(kLocalTimeSuffix) ? date->clock_seconds() : date->unix_seconds());
}

void FieldExpression::evaluate_group(const expr::Expr& expr, const expr::Positions& rows, const Loader& load,
                                     std::vector<EventFault>& faults, const Visitor& visitor) const {
  expr::Evaluator evaluator(rows.size(), [&](const expr::Expr& leaf) {
    // The evaluator asks for the entry only to name an event in an error, and a fault has its place already.
    if (leaf.op == expr::Op::kEntry) return expr::Value();
    expr::Value value = load(std::ranges::lower_bound(names_, leaf.text) - names_.begin(), rows);
    return leaf.op == expr::Op::kLengthOf ? lengths_of(value) : std::move(value);
  });
  expr::Value value;
  std::string fault;
  try {
    value = use_ == Use::kCut ? expr::Value{.data = evaluator.passing(expr)} : evaluator.value_of(expr);
    if (evaluator.issues().overflow) fault = "an integer exceeds 64 bits";
  } catch (const expr::UnfitEvent& error) {
    fault = error.what();
  }
  if (evaluator.issues().uneven_pairing) has_paired_unevenly_ = true;
  if (fault.empty()) return visitor(rows, value);
  if (rows.size() == 1) return faults.push_back({rows[0], fmt::format("in {}, {}", text_, fault)});
  for (const std::uint32_t row : rows) evaluate_group(expr, expr::Positions(1, row), load, faults, visitor);
}

void FieldExpression::evaluate_columns(const EventBatch& batch, const expr::Positions& rows,
                                       std::vector<EventFault>& faults, const Visitor& visitor) const {
  std::vector<const BatchColumn*> columns;
  std::string shapes;
  for (const std::string& name : names_)
    shapes += shape_of(columns.emplace_back(batch.column(without_time_suffix(name))));
  const std::shared_ptr<const Binding> binding = binding_for(shapes, batch);
  // Binding again throws the full error, with the caret that points into the expression.
  if (!binding->bind_error.empty()) std::ignore = bind(shapes);
  const auto load = [&](std::size_t name, const expr::Positions& some) {
    return some.size() == batch.size ? columns[name]->value : expr::take_rows(columns[name]->value, some);
  };
  evaluate_group(binding->expr, rows, load, faults, visitor);
}

void FieldExpression::evaluate(EventBatch& batch, const expr::Positions& rows, std::vector<EventFault>& faults,
                               const Visitor& visitor) const {
  if (rows.empty()) return;
  if (batch.is_columnar()) return evaluate_columns(batch, rows, faults, visitor);
  std::list<FieldValue> made;
  // The inputs are stored row by row, with one pointer for each name.
  std::vector<const FieldValue*> fields;
  std::map<std::string, expr::Positions> groups_by_shapes;
  std::string shapes(names_.size(), kAbsentShape);
  auto group = groups_by_shapes.end();
  for (std::uint32_t place = 0; place < rows.size(); ++place) {
    for (std::size_t i = 0; i < names_.size(); ++i) {
      fields.push_back(input_of(batch.events[rows[place]], i, made));
      shapes[i] = shape_of(fields.back());
    }
    if (group == groups_by_shapes.end() || group->first != shapes) group = groups_by_shapes.try_emplace(shapes).first;
    group->second.push_back(place);
  }
  const auto to_rows = [&](expr::Positions places) {
    for (std::uint32_t& place : places) place = rows[place];
    return places;
  };
  const std::size_t first_fault = faults.size();
  for (const auto& [group_shapes, places] : groups_by_shapes) {
    const std::shared_ptr<const Binding> binding = binding_for(group_shapes, batch);
    if (use_ == Use::kValue) batch.text_owners.push_back(binding);
    const auto load = [&](std::size_t name, const expr::Positions& some) {
      std::vector<const FieldValue*> own(some.size());
      for (std::size_t i = 0; i < some.size(); ++i) own[i] = fields[some[i] * names_.size() + name];
      return value_of_fields(own, binding->shapes[name]);
    };
    if (binding->bind_error.empty()) {
      evaluate_group(binding->expr, places, load, faults,
                     [&](const expr::Positions& some, expr::Value& value) { visitor(to_rows(some), value); });
      continue;
    }
    for (const std::uint32_t place : places) {
      std::vector<std::string> shown;
      for (std::size_t i = 0; i < names_.size(); ++i) {
        if (const FieldValue* field = fields[place * names_.size() + i])
          shown.push_back(fmt::format("{} = {}", without_time_suffix(names_[i]), value_for_message(*field)));
      }
      faults.push_back({place, fmt::format("'{}' cannot take {}: {}", text_, join_some(shown), binding->bind_error)});
    }
  }
  for (EventFault& fault : std::span(faults).subspan(first_fault)) fault.row = rows[fault.row];
  if (use_ == Use::kValue) batch.text_owners.push_back(std::make_shared<std::list<FieldValue>>(std::move(made)));
}

expr::Positions FieldExpression::passing(EventBatch& batch, const expr::Positions& rows,
                                         std::vector<EventFault>& faults) const {
  expr::Positions passed(rows.size());
  std::size_t count = 0;
  std::size_t groups = 0;
  evaluate(batch, rows, faults, [&](const expr::Positions& some, const expr::Value& value) {
    const auto& flags = std::get<expr::Flags>(value.data);
    std::size_t next = count;
    for (std::size_t i = 0; i < some.size(); next += flags[i++]) passed[next] = some[i];
    count = next;
    ++groups;
  });
  passed.resize(count);
  if (groups > 1) std::ranges::sort(passed);
  return passed;
}

bool FieldExpression::gives_floats(const EventBatch& batch) const {
  return batch.is_columnar() && skimdex::expr::gives_floats(tree_, [&](const std::string& name) {
           const BatchColumn* column = batch.column(name);
           return column != nullptr && column->is_float;
         });
}

std::vector<std::string> FieldExpression::warnings() const {
  std::vector<std::string> all;
  if (has_paired_unevenly_) all.push_back(fmt::format("'{}' pairs arrays of different lengths", text_));
  const std::scoped_lock lock(mutex_);
  for (std::size_t i = 0; i < names_.size() && !bindings_.empty(); ++i) {
    if (std::ranges::all_of(bindings_, [&](const auto& binding) { return binding.first[i] == kAbsentShape; }))
      all.push_back(fmt::format("no event had the field '{}'", without_time_suffix(names_[i])));
  }
  return all;
}

}  // namespace skimdex::records
