#pragma once

#include <functional>

#include "events/event_time.h"
#include "events/splitter.h"

namespace skimdex::seismic {

/// A row of a table that the user has given. Columns are found whatever their case. Errors name the line.
class TableLine {
 public:
  using Names = std::initializer_list<std::string_view>;

  TableLine(const RawRecord& record, bool has_decimal_comma);

  /// Each takes the first of the columns that is there, and not empty.
  [[nodiscard]] bool has(Names names) const { return find(names) != nullptr; }
  [[nodiscard]] std::string text(Names names) const;
  [[nodiscard]] double real(Names names) const;
  [[nodiscard]] std::int64_t integer(Names names) const;
  [[nodiscard]] Nanoseconds time(Names names) const;
  /// Throws unless the row has such a column, though it may be empty.
  void require_column(std::string_view name) const;
  [[noreturn]] void refuse(std::string_view cause) const;

 private:
  [[nodiscard]] const FieldValue* find(Names names) const;
  [[nodiscard]] const FieldValue& required(Names names) const;

  std::string place_;
  bool has_decimal_comma_;
  Event event_;
};

/// `source` is a CSV or JSON Lines file, "-", or JSON Lines themselves. A table of results `may_be_empty`.
void read_table(const std::string& source, const std::function<void(const TableLine&)>& visitor,
                bool may_be_empty = false);

}  // namespace skimdex::seismic
