// Columns with the types that they have in a source file, before a cut widens their values.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/serial.h"

namespace skimdex::inline base {

/// The type of a column's values. The numbers are stored in datasets, so never reorder the enumerators.
enum class Type : std::uint8_t {
  kBool,
  kInt8,
  kUInt8,
  kInt16,
  kUInt16,
  kInt32,
  kUInt32,
  kInt64,
  kUInt64,
  kFloat,
  kDouble,
  kText,
  kOpaque,  ///< Skims copy it, but cuts can read at most its length.
};

constexpr bool is_number(Type type) { return type <= Type::kDouble; }
constexpr bool is_integer(Type type) { return type >= Type::kInt8 && type <= Type::kUInt64; }
constexpr bool is_real(Type type) { return type == Type::kFloat || type == Type::kDouble; }

/// Calls `visitor(T{})` with the C++ type of a number. A boolean is a std::uint8_t that holds 0 or 1.
template <typename Visitor>
decltype(auto) visit_number(Type type, Visitor&& visitor) {
  switch (type) {
    case Type::kInt8: return visitor(std::int8_t{});
    case Type::kBool:
    case Type::kUInt8: return visitor(std::uint8_t{});
    case Type::kInt16: return visitor(std::int16_t{});
    case Type::kUInt16: return visitor(std::uint16_t{});
    case Type::kInt32: return visitor(std::int32_t{});
    case Type::kUInt32: return visitor(std::uint32_t{});
    case Type::kInt64: return visitor(std::int64_t{});
    case Type::kUInt64: return visitor(std::uint64_t{});
    case Type::kFloat: return visitor(float{});
    case Type::kDouble: return visitor(double{});
    default: fail(ErrorCode::kDamaged, "type {} is not a number", static_cast<int>(type));
  }
}

inline std::size_t size_of(Type number) {
  return visit_number(number, [](auto value) { return sizeof value; });
}

/// Returns whether the number type `wide` holds every value of `narrow`.
bool holds_all_of(Type wide, Type narrow);
/// Returns the narrowest type that holds every value of both types, if there is one.
std::optional<Type> common_type(Type first, Type second);

std::string_view name_of(Type type);  ///< Returns "bool", "int32", "float", "text", and so on.

/// Why no members are listed for a collection whose element class is known only from the elements themselves.
enum class Unlisted : std::uint8_t { kNo, kAlwaysEmpty, kUnreadable };

struct ColumnInfo {
  /// The full dotted path, unique in its tree: `MET_pt`, `evt.P3.Px`.
  std::string name;
  /// The name that ROOT shows, such as `P3.Px`, or empty if that equals `name`.
  std::string alias;
  Type type = Type::kOpaque;
  bool is_array = false;
  /// Arrays with the same non-empty group have the same length in every entry.
  std::string length_group;
  /// The fixed dimensions after the first, for an array that is read flattened: {3} for `x[n][3]`.
  std::vector<std::uint32_t> inner_sizes;
  /// Describes a column of Type::kOpaque, in words that complete "NAME is ...".
  std::string opaque_reason;
  Unlisted members = Unlisted::kNo;
  /// For what TTree::SetAlias() made, the expression that it stands for. Such a column is opaque, and holds nothing.
  std::string formula;
  /// For a column of a joined tree, the flag that says in which events it has a value.
  std::string presence;

  SKIMDEX_FIELDS(name, alias, type, is_array, length_group, inner_sizes, opaque_reason, members)
  SKIMDEX_ADDED_FIELDS(2, formula, presence)
  bool operator==(const ColumnInfo&) const = default;
};

/// The values of one column in some entries.
struct ColumnData {
  Type type = Type::kOpaque;
  bool is_array = false;
  /// The values of a numeric column, in the machine's byte order.
  Buffer<char> bytes;
  std::vector<std::string> texts;
  /// For an array, the number of elements in each entry.
  Buffer<std::uint32_t> lengths;

  SKIMDEX_FIELDS(type, is_array, bytes, texts, lengths)

  template <typename T>
  [[nodiscard]] std::span<const T> values() const {
    return values_in<T>(bytes_of(bytes));
  }
  /// Appends `count` uninitialised numbers, and returns a pointer to the first.
  template <typename T>
  T* extend(std::size_t count) {
    return reinterpret_cast<T*>(bytes.extend(count * sizeof(T)));
  }
  [[nodiscard]] std::size_t value_count() const {
    return is_number(type) ? bytes.size() / size_of(type) : texts.size();
  }
  [[nodiscard]] std::size_t rows() const { return is_array ? lengths.size() : value_count(); }

  /// Appends the rows of `more`, which must have the same `type` and `is_array`.
  void append(ColumnData&& more);
};

}  // namespace skimdex::inline base
