// What an expression does with the fields that it names. A table's cells have no types, so its reader asks for this.
#pragma once

#include <functional>

#include "expr/expr.h"

namespace skimdex {

/// Where a field has several uses, the last of these decides.
enum class FieldUse : std::uint8_t {
  kAny,
  kKey,  ///< Its values tell groups apart.
  kText,
  kNumber,
};

struct UsedField {
  std::string name;
  FieldUse use = FieldUse::kAny;
  /// Whether it is taken for a time.
  bool is_time = false;
};

/// Ends the name of a field that is read as its own clock shows it: 08:00+01:00 is then 08:00, and not 07:00.
inline constexpr char kOnOwnClock = '\x1f';

inline std::string_view without_clock_mark(std::string_view name) {
  return name.substr(0, name.size() - (name.ends_with(kOnOwnClock) ? 1 : 0));
}

/// Whether a node of a parsed expression names a field, and no constant.
bool names_field(const Expr& node);

/// Adds kOnOwnClock to the names within calls such as hour(), and to those that are compared with a date that has no
/// zone. Returns the names of all fields that `parsed` takes for times.
std::vector<std::string> mark_times(Expr& parsed);

/// Calls `visitor(name, use)` for each leaf of an expression that was bound with all its fields absent. `use` is that
/// of the whole expression.
void for_each_use(const Expr& bound, FieldUse use, const std::function<void(const std::string&, FieldUse)>& visitor);

}  // namespace skimdex
