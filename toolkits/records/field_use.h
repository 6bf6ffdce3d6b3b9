// What an expression does with the fields that it names. A table's cells have no types, so its reader asks for this.
#pragma once

#include <functional>
#include <map>

#include "expr/expr.h"

namespace skimdex {

struct FieldUse {
  /// Its values tell groups apart.
  bool is_key = false;
  bool is_text = false;
  bool is_number = false;
  /// As in `hour(x)` and `x > "2026-03-04"`.
  bool is_time = false;
  /// As in `x - y` and `x > y`, where dates would do as well as numbers.
  bool may_be_time = false;

  void add(const FieldUse& other) {
    *this = {is_key || other.is_key, is_text || other.is_text, is_number || other.is_number, is_time || other.is_time,
             may_be_time || other.may_be_time};
  }
};

using FieldUses = std::map<std::string, FieldUse, std::less<>>;

/// One of these ends the name of a leaf that is a time. With the first, it is read as its own clock shows it:
/// 08:00+01:00 is then 08:00, and not 07:00.
inline constexpr char kOnOwnClock = '\x1f';
inline constexpr char kAsInstant = '\x1e';

inline bool has_time_mark(std::string_view name) { return name.ends_with(kOnOwnClock) || name.ends_with(kAsInstant); }

inline std::string_view without_time_mark(std::string_view name) {
  return name.substr(0, name.size() - (has_time_mark(name) ? 1 : 0));
}

/// Whether a node of a parsed expression names a field, and no constant.
bool names_field(const Expr& node);

/// Marks the names within calls such as hour(), and those that are compared with a date. Returns the uses that the
/// marks and the tree's shape show.
FieldUses mark_times(Expr& parsed);

/// Calls `visitor(name, use)` for each leaf of an expression that was bound with all its fields absent. `is_number`
/// says whether the whole must be one.
void for_each_use(const Expr& bound, bool is_number, const std::function<void(const std::string&, FieldUse)>& visitor);

}  // namespace skimdex
