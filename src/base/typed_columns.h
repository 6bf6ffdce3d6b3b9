// Columns on their way into an output. They have the types that they are written with, and may be lists of any depth.
#pragma once

#include "base/column.h"

namespace skimdex::inline base {

struct ColumnForm {
  std::string name;
  /// A number's type, or Type::kText.
  Type type = Type::kDouble;
  /// It is 0 for one value an event, 1 for a list, 2 for a list of lists, and so on.
  std::uint32_t depth = 0;
  /// In a ROOT file, the column that holds the length of this list of numbers. It may be empty.
  std::string counter;

  SKIMDEX_FIELDS(name, type, depth, counter)

  /// A text counts as a list of characters.
  [[nodiscard]] std::size_t levels() const { return depth + (type == Type::kText ? 1 : 0); }
  [[nodiscard]] std::size_t value_bytes() const { return type == Type::kText ? 1 : size_of(type); }
};

/// The values of one column in some events.
struct NestedValues {
  /// The lengths of the lists at each of ColumnForm::levels(), outermost first.
  std::vector<Buffer<std::uint32_t>> lengths;
  /// The numbers in the machine's byte order, or the characters.
  Buffer<char> bytes;
  /// Flags for the missing lists at each depth, and then for the missing values. Each is empty if none is missing. A
  /// missing list or text has the length 0, and a missing number is 0.
  std::vector<Buffer<std::uint8_t>> missing;

  SKIMDEX_FIELDS(lengths, bytes, missing)
};

struct TypedBatch {
  std::uint64_t rows = 0;
  std::vector<NestedValues> columns;

  SKIMDEX_FIELDS(rows, columns)

  [[nodiscard]] std::size_t size_bytes() const {
    std::size_t size = 0;
    for (const NestedValues& column : columns) {
      size += column.bytes.size();
      for (const Buffer<std::uint32_t>& lengths : column.lengths) size += bytes_of(lengths).size();
    }
    return size;
  }
};

}  // namespace skimdex::inline base
