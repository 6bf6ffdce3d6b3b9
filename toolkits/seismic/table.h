#pragma once

#include <functional>

#include "records/event_time.h"
#include "tables/table_options.h"

namespace skimdex::seismic {

/// A table that the user has given.
struct Table {
  /// A CSV or JSON file, "-", or JSON Lines themselves. Empty if none was given.
  std::string source;
  TableOptions options;
};

/// A row of a table that the user has given. Columns are found whatever their case. Errors name the line.
class TableLine {
 public:
  using Names = std::initializer_list<std::string_view>;

  TableLine(Event event, std::string place);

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
  Event event_;
};

/// Rows of results may be none. Those of events are results that have a time, and only they heed the options for it.
enum class TableOf : std::uint8_t { kSettings, kResults, kEvents };

void read_table(const Table& table, const std::function<void(const TableLine&)>& visitor,
                TableOf kind = TableOf::kSettings);

}  // namespace skimdex::seismic
