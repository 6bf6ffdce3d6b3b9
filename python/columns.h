// Gathers rows into whole columns for NumPy.
#pragma once

#include <map>

#include "query/columns.h"

namespace skimdex::python {

class Column {
 public:
  /// A text is stored as an index into `texts`. Integers are unsigned only if some value exceeds int64.
  using Elements = std::variant<std::vector<std::uint8_t>, std::vector<std::int64_t>, std::vector<std::uint64_t>,
                                std::vector<double>>;

  Column(std::string column_name, const expr::Expr& expr);

  void append(const expr::Value& value, std::size_t rows);

  std::string name;
  Elements elements;
  /// Has a flag for each element, or is empty if no element is missing.
  std::vector<std::uint8_t> missing;
  /// For a column of arrays, holds the start of each row in `elements`, and then the end of the last row.
  std::vector<std::int64_t> offsets;
  bool is_text;
  std::vector<std::string> texts;

 private:
  template <typename From>
  void append_numbers(const expr::Value& value, std::span<const From> numbers, std::size_t first);
  void append_texts(const expr::Value& value, std::size_t first, std::size_t end);
  /// Converts the elements to `To`, unless their type is wider already.
  template <typename To>
  void widen_to();

  std::map<std::string, std::int64_t, std::less<>> text_numbers_;
};

/// Collects rows into columns. `known` gives the columns' types, which are needed even if no row comes.
class Table {
 public:
  explicit Table(std::vector<query::RowColumn> known) : known_(std::move(known)) {}

  void add(const Rows& rows);

  std::vector<Column> columns;

 private:
  std::vector<query::RowColumn> known_;
};

}  // namespace skimdex::python
