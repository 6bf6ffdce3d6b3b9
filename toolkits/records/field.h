#pragma once

#include <cmath>
#include <list>
#include <optional>

#include "expr/value.h"
#include "skimdex/event.h"

namespace skimdex::records {

/// Compares like ==, but is faster when most names differ: names of equal length mostly differ in their last byte.
inline bool is_same_name(std::string_view a, std::string_view b) {
  return a.size() == b.size() && (a.empty() || a.back() == b.back()) && a == b;
}

/// Returns the field `name`, or the member of a JSON object that the dotted name leads to, or null if neither exists. A
/// member is stored in `members`, which must outlive the result.
const FieldValue* find_field(const Event& event, std::string_view name, std::list<FieldValue>& members);

/// Returns true if `name` is a dotted member of `field`, as `pay.amount` is of `pay`.
inline bool is_member_of(std::string_view name, std::string_view field) {
  return name.starts_with(field) && name.substr(field.size()).starts_with('.');
}

/// Throws ErrorCode::kDamaged if two fields have the same name.
void require_distinct_names(const Event& event);

inline bool is_present(const FieldValue* value) {
  return value != nullptr && !std::holds_alternative<std::monostate>(*value);
}

/// Converts a boolean or a number to the nearest double. Returns nullopt for other values.
inline std::optional<double> real_of(const FieldValue& value) {
  if (const auto* real = std::get_if<double>(&value)) return *real;
  if (const auto* integer = std::get_if<std::int64_t>(&value)) return static_cast<double>(*integer);
  if (const auto* large = std::get_if<std::uint64_t>(&value)) return static_cast<double>(*large);
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? 1 : 0;
  return std::nullopt;
}

std::optional<expr::Wide> integer_of(const FieldValue& value);

/// Returns "nan", "inf" or "-inf". JSON lacks these numbers, so the strings stand for them, except among other strings.
inline std::string_view non_finite_text(double not_finite) {
  return std::isnan(not_finite) ? "nan" : not_finite > 0 ? "inf" : "-inf";
}

/// Returns true if the value is a NaN or an infinity.
inline bool is_not_finite(const FieldValue& value) {
  const auto* real = std::get_if<double>(&value);
  return real != nullptr && !std::isfinite(*real);
}

/// Compares like ==, except that NaN equals NaN.
bool is_same_value(const FieldValue& a, const FieldValue& b);

/// Returns a string unchanged, and formats any other value as JSON.
std::string plain_text(const FieldValue& value);
/// Formats a value as JSON for an error message, and truncates it if it is long.
std::string value_for_message(const FieldValue& value);

/// Returns true if any element of `value` in [begin, end) is present.
bool has_present(const expr::Value& value, std::size_t begin, std::size_t end);

/// Returns one row of `value` as a field, or nullopt if that event lacks the field.
std::optional<FieldValue> field_at(const expr::Value& value, std::size_t row);

}  // namespace skimdex::records
