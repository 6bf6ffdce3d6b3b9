#pragma once

#include <functional>

#include "records/event_time.h"
#include "tables/table_options.h"

namespace skimdex::seismic {

/// A table that the user has given.
struct Table {
  /// The path of a CSV or JSON file, "-", or inline JSON Lines. It is empty if no table was given.
  std::string source;
  tables::TableOptions options;
};

/// A row of a user's table. Column names are case-insensitive, and errors name the line.
class TableLine {
 public:
  using Names = std::initializer_list<std::string_view>;

  TableLine(Event event, std::string place);

  /// Each accessor uses the first of the named columns that exists and is not empty.
  [[nodiscard]] bool has(Names names) const { return find(names) != nullptr; }
  [[nodiscard]] std::string text(Names names) const;
  [[nodiscard]] double real(Names names) const;
  [[nodiscard]] std::int64_t integer(Names names) const;
  [[nodiscard]] records::Nanoseconds time(Names names) const;
  /// Throws unless the row has such a column, though it may be empty.
  void require_column(std::string_view name) const;
  [[noreturn]] void refuse(std::string_view cause) const;

 private:
  [[nodiscard]] const FieldValue* find(Names names) const;
  [[nodiscard]] const FieldValue& required(Names names) const;

  std::string place_;
  Event event_;
};

/// Only a table of settings must have rows. Only a table of events has times, and uses the time options.
enum class TableKind : std::uint8_t { kSettings, kResults, kEvents };

void read_table(const Table& table, const std::function<void(const TableLine&)>& visitor,
                TableKind kind = TableKind::kSettings);

}  // namespace skimdex::seismic
