// Finds how an expression uses its fields. CSV cells have no types, so the table reader chooses them from these uses.
#pragma once

#include <functional>
#include <map>

#include "expr/expr.h"
#include "records/object_names.h"

namespace skimdex::records {

struct FieldUse {
  /// The field is a grouping key.
  bool is_key = false;
  bool is_text = false;
  bool is_number = false;
  /// The field is used as a time, as in `hour(x)` and `x > "2026-03-04"`.
  bool is_time = false;
  /// The field is used where both dates and numbers make sense, as in `x - y` and `x > y`.
  bool may_be_time = false;

  void add(const FieldUse& other) {
    *this = {is_key || other.is_key, is_text || other.is_text, is_number || other.is_number, is_time || other.is_time,
             may_be_time || other.may_be_time};
  }
};

using FieldUses = std::map<std::string, FieldUse, std::less<>>;

/// One of these suffixes is appended to the name of a leaf that is a time. kLocalTimeSuffix ignores the UTC offset, so
/// 08:00+01:00 is read as 08:00. With kUtcTimeSuffix it is read as 07:00.
inline constexpr char kLocalTimeSuffix = '\x1f';
inline constexpr char kUtcTimeSuffix = '\x1e';

inline bool has_time_suffix(std::string_view name) {
  return name.ends_with(kLocalTimeSuffix) || name.ends_with(kUtcTimeSuffix);
}

inline std::string_view without_time_suffix(std::string_view name) {
  return name.substr(0, name.size() - (has_time_suffix(name) ? 1 : 0));
}

/// Returns true if a node of a parsed expression names a field, and not a constant.
bool names_field(const expr::Expr& node);

/// Appends a time suffix to the names inside calls such as hour(), and to names that are compared with a date. Returns
/// the uses that can be seen before the expression is bound.
FieldUses add_time_suffixes(expr::Expr& parsed, const ObjectNames& objects);

/// Calls `visitor(name, use)` for each leaf of an expression that was bound with all its fields absent. `is_number`
/// says whether the whole expression must be a number.
void for_each_use(const expr::Expr& bound, bool is_number,
                  const std::function<void(const std::string&, FieldUse)>& visitor);

}  // namespace skimdex::records
