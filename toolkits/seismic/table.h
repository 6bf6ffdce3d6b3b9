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

  /// Returns the first bytes if the source is a regular file, and otherwise nothing, since a pipe is read only once.
  [[nodiscard]] std::string start() const;
};

/// A row of a user's table. Column names are case-insensitive, and errors name the line.
class TableLine {
 public:
  using Names = std::initializer_list<std::string_view>;

  TableLine(Event event, std::string place);

  /// Each accessor uses the first of the named columns that exists and is not empty.
  [[nodiscard]] bool has(Names names) const { return find(names) != nullptr; }
  [[nodiscard]] std::string text(Names names) const;
  /// Returns the text of an event's id. A whole number that a spreadsheet has written as 7.0 gives "7".
  [[nodiscard]] std::string id(Names names) const;
  [[nodiscard]] double real(Names names) const;
  [[nodiscard]] std::int64_t integer(Names names) const;
  [[nodiscard]] records::Nanoseconds time(Names names) const;
  [[nodiscard]] bool has_column(Names names) const;
  [[nodiscard]] std::size_t columns() const { return event_.fields.size(); }
  /// Throws unless the row has such a column, though it may be empty.
  void require_column(std::string_view name) const;
  [[noreturn]] void refuse(std::string_view cause) const;

 private:
  [[nodiscard]] const FieldValue* find(Names names) const;
  [[nodiscard]] const FieldValue& required(Names names) const;

  std::string place_;
  Event event_;
};

/// Splits a line of a file with no delimiter at its blanks.
std::vector<std::string_view> words_of(std::string_view line);

/// Only a table of settings must have rows. A table of events has dates, and uses the time options. So does a table of
/// arrivals, unless it has lags or seconds.
enum class TableKind : std::uint8_t { kSettings, kArrivals, kEvents };

void read_table(const Table& table, const std::function<void(const TableLine&)>& visitor,
                TableKind kind = TableKind::kSettings);

}  // namespace skimdex::seismic
