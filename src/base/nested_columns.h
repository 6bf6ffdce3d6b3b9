// An array of arrays is read as flat columns: one with the lengths of the rows at each level, and one with the values.
//
//   vv       opaque, with an element for each row of a vector<vector<float>>
//   vv[]     the length of each row
//   vv[*]    the values of all rows, whose length_group is "vv[]"
//
// A third level adds `vv[][]`. The members of objects in the rows have their usual names, such as `tracks.hits.e`.
#pragma once

#include <string>
#include <string_view>

namespace skimdex::inline base {

inline constexpr std::string_view kRowLengthsSuffix = "[]";
inline constexpr std::string_view kFlatValuesSuffix = "[*]";

inline std::string row_lengths_name(std::string_view array) { return std::string(array).append(kRowLengthsSuffix); }
inline std::string flat_values_name(std::string_view array) { return std::string(array).append(kFlatValuesSuffix); }

/// Returns the name that users know such a column by, such as `vv` for `vv[]`. Other names stay as they are.
inline std::string_view without_nesting(std::string_view name) {
  if (name.ends_with(kFlatValuesSuffix)) name.remove_suffix(kFlatValuesSuffix.size());
  while (name.ends_with(kRowLengthsSuffix)) name.remove_suffix(kRowLengthsSuffix.size());
  return name;
}

/// Returns whether `name` is one of the columns that stand behind an array of arrays, and that users never see.
inline bool is_nesting_part(std::string_view name) { return without_nesting(name).size() < name.size(); }

/// Returns the column with the lengths of the rows that an array of this length_group fills, or an empty text.
inline std::string_view row_lengths_of(std::string_view group) {
  // Fixed arrays in the rows add their size, as in "vv[][3]".
  if (group.ends_with(']') && !group.ends_with(kRowLengthsSuffix)) group = group.substr(0, group.rfind('['));
  return group.ends_with(kRowLengthsSuffix) ? group : std::string_view();
}

}  // namespace skimdex::inline base
