#include "records/field.h"

#include <fmt/compile.h>

#include "records/json.h"

namespace skimdex::records {
namespace {

/// `Result` is a Scalar or a FieldValue.
template <typename Result>
Result element_at(const expr::Value& value, std::size_t at) {
  if (value.state(at) != expr::kPresent) return {};
  return std::visit(
      [&]<typename Elements>(const Elements& all) -> Result {
        if constexpr (std::is_same_v<Elements, expr::Flags>) {
          return all[at] != 0;
        } else if constexpr (std::is_same_v<Elements, expr::Wides>) {
          if (all[at] > INT64_MAX) return static_cast<std::uint64_t>(all[at]);
          return static_cast<std::int64_t>(all[at]);
        } else if constexpr (std::is_same_v<Elements, expr::Texts>) {
          return std::string(all[at]);
        } else {
          return all[at];
        }
      },
      value.data);
}

}  // namespace

const FieldValue* find_field(const Event& event, std::string_view name, std::list<FieldValue>& members) {
  for (const Field& field : event.fields) {
    if (is_same_name(field.name, name)) return &field.value;
  }
  for (std::size_t dot = name.find('.'); dot != std::string_view::npos; dot = name.find('.', dot + 1)) {
    const auto* json = std::get_if<JsonText>(event.find(name.substr(0, dot)));
    if (json == nullptr) continue;
    if (std::optional<FieldValue> member = json_member(json->text, name.substr(dot + 1)))
      return &members.emplace_back(std::move(*member));
  }
  return nullptr;
}

void require_distinct_names(const Event& event) {
  // Consecutive records mostly have the same names, so the last checked list is remembered.
  thread_local std::vector<std::string> last_distinct;
  if (std::ranges::equal(event.fields, last_distinct, {}, &Field::name)) return;
  thread_local std::vector<std::string_view> names;
  names.clear();
  for (const Field& field : event.fields) names.emplace_back(field.name);
  // Any sort order makes equal names adjacent. This order seldom has to compare whole names.
  std::ranges::sort(names, [](std::string_view a, std::string_view b) {
    if (a.size() != b.size() || a.empty()) return a.size() < b.size();
    return a.back() != b.back() ? a.back() < b.back() : a < b;
  });
  if (const auto twice = std::ranges::adjacent_find(names); twice != names.end())
    fail(ErrorCode::kDamaged, "the name '{}' stands twice", *twice);
  last_distinct.resize(event.fields.size());
  for (std::size_t i = 0; i < last_distinct.size(); ++i) last_distinct[i] = event.fields[i].name;
}

std::optional<expr::Wide> integer_of(const FieldValue& value) {
  if (const auto* integer = std::get_if<std::int64_t>(&value)) return *integer;
  if (const auto* large = std::get_if<std::uint64_t>(&value)) return *large;
  return std::nullopt;
}

std::string plain_text(const FieldValue& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  if (const auto* real = std::get_if<double>(&value)) return fmt::format(FMT_COMPILE("{}"), *real);
  std::string json;
  append_json(value, json);
  return json;
}

bool is_same_value(const FieldValue& a, const FieldValue& b) {
  return a == b || (a.index() == b.index() && plain_text(a) == plain_text(b));
}

std::string value_for_message(const FieldValue& value) {
  constexpr std::size_t kMaxBytes = 60;
  std::string json;
  append_json(value, json);
  return json.size() <= kMaxBytes ? json : json.substr(0, kMaxBytes) + "...";
}

bool has_present(const expr::Value& value, std::size_t begin, std::size_t end) {
  for (std::size_t at = begin; at < end; ++at) {
    if (value.state(at) == expr::kPresent) return true;
  }
  return false;
}

std::optional<FieldValue> field_at(const expr::Value& value, std::size_t row) {
  const auto start_of = [&](std::size_t at) { return value.offsets ? (*value.offsets)[at] : at; };
  if (value.is_absent && !has_present(value, start_of(row), start_of(row + 1))) return std::nullopt;
  if (!value.offsets) return element_at<FieldValue>(value, row);
  std::vector<Scalar> elements;
  elements.reserve((*value.offsets)[row + 1] - (*value.offsets)[row]);
  for (std::size_t at = (*value.offsets)[row]; at < (*value.offsets)[row + 1]; ++at)
    elements.push_back(element_at<Scalar>(value, at));
  return elements;
}

}  // namespace skimdex::records
