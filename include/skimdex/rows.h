#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace skimdex {

/// std::monostate is a missing value. An integer is a std::uint64_t only if a std::int64_t cannot hold it.
using Cell = std::variant<std::monostate, bool, std::int64_t, std::uint64_t, double, std::string_view>;

/// Some rows of an answer, all from one file. They and their texts last only for the call that hands them over.
class Rows {
 public:
  struct Data;
  explicit Rows(const Data& data) : data_(&data) {}

  [[nodiscard]] std::size_t size() const;
  [[nodiscard]] const std::vector<std::string>& columns() const;
  /// The number of elements of an array. Nothing for a scalar, and for an array that the file lacks.
  [[nodiscard]] std::optional<std::size_t> length(std::size_t row, std::size_t column) const;
  /// A scalar, or an element of an array. Past an array's end it is missing. Throws std::out_of_range for a row or
  /// column that is not there.
  [[nodiscard]] Cell at(std::size_t row, std::size_t column, std::size_t element = 0) const;

 private:
  const Data* data_;
};

/// Called on the caller's thread, in dataset order. An empty answer gives one call with no rows, for its columns.
using RowVisitor = std::function<void(const Rows&)>;

}  // namespace skimdex
