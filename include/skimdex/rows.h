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

/// A batch of result rows, all from one file. The rows and their texts are valid only during the call that gets them.
class Rows {
 public:
  struct Data;
  explicit Rows(const Data& data) : data_(&data) {}

  [[nodiscard]] std::size_t size() const;
  [[nodiscard]] const std::vector<std::string>& columns() const;
  /// Returns the number of elements of an array. Returns nothing for a scalar, or for an array that the file lacks.
  [[nodiscard]] std::optional<std::size_t> length(std::size_t row, std::size_t column) const;
  /// Returns a scalar or an array's element, which is missing past the array's end. Throws std::out_of_range if the row
  /// or the column does not exist.
  [[nodiscard]] Cell at(std::size_t row, std::size_t column, std::size_t element = 0) const;

 private:
  const Data* data_;
};

/// Called on the caller's thread, in dataset order. An empty answer gives one call with no rows, for its columns.
using RowVisitor = std::function<void(const Rows&)>;

}  // namespace skimdex
