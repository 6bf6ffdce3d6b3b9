#pragma once

#include <cmath>
#include <list>
#include <optional>

#include "expr/value.h"
#include "skimdex/event.h"

namespace skimdex {

/// Like ==, but quicker where most names differ. Those of one length mostly do so at their end.
inline bool is_same_name(std::string_view a, std::string_view b) {
  return a.size() == b.size() && (a.empty() || a.back() == b.back()) && a == b;
}

/// The field of this name, or the member of a JSON object that its dots lead to, which is then put into `members`.
/// Null if there is neither.
const FieldValue* find_field(const Event& event, std::string_view name, std::list<FieldValue>& members);

/// As `pay.amount` is of `pay`.
inline bool is_member_of(std::string_view name, std::string_view field) {
  return name.starts_with(field) && name.substr(field.size()).starts_with('.');
}

/// Throws ErrorCode::kDamaged.
void require_distinct_names(const Event& event);

inline bool is_present(const FieldValue* value) {
  return value != nullptr && !std::holds_alternative<std::monostate>(*value);
}

/// Of a flag or a number, rounded.
inline std::optional<double> real_of(const FieldValue& value) {
  if (const auto* real = std::get_if<double>(&value)) return *real;
  if (const auto* integer = std::get_if<std::int64_t>(&value)) return static_cast<double>(*integer);
  if (const auto* large = std::get_if<std::uint64_t>(&value)) return static_cast<double>(*large);
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? 1 : 0;
  return std::nullopt;
}

std::optional<Wide> integer_of(const FieldValue& value);

/// "nan", "inf" or "-inf". JSON has no such numbers, so these texts stand for them, unless they are among other texts.
inline std::string_view word_for(double not_finite) {
  return std::isnan(not_finite) ? "nan" : not_finite > 0 ? "inf" : "-inf";
}

/// Whether it is a real that word_for() has a word for.
inline bool is_not_finite(const FieldValue& value) {
  const auto* real = std::get_if<double>(&value);
  return real != nullptr && !std::isfinite(*real);
}

/// Like ==, but NaN is the same as NaN.
bool is_same_value(const FieldValue& a, const FieldValue& b);

/// Text as it is, and all else as JSON.
std::string plain_text(const FieldValue& value);
/// For messages: JSON, cut short.
std::string shown_value(const FieldValue& value);

/// Whether any element of `value` from `begin` up to `end` is present.
bool has_present(const Value& value, std::size_t begin, std::size_t end);

/// What a row of `value` holds. Nothing if the event lacks it.
std::optional<FieldValue> field_at(const Value& value, std::size_t row);

/// These rows of `value`, which may be an array. kNowhere gives a missing value, or an empty array.
Value take_rows(const Value& value, const Positions& rows);

}  // namespace skimdex
