// Infers one type for each CSV column, from its cells in all files and from how the run uses it.
#pragma once

#include <functional>
#include <map>

#include "records/field_use.h"
#include "records/splitter.h"
#include "tables/table_options.h"

namespace skimdex::tables {

/// Says how the cells of one column are parsed.
struct ColumnType {
  /// A column of booleans has the kind kInteger.
  enum class Kind : std::uint8_t { kText, kInteger, kReal };

  Kind kind = Kind::kText;
  char decimal_mark = '.';
  /// If true, an empty cell is an empty string and not a missing value.
  bool keeps_empty_text = false;
  /// True if some cells of the column use the other decimal mark, which makes a cell such as 1.012 ambiguous.
  bool has_other_mark = false;

  /// Parses a cell. Non-numbers in a numeric column stay text. Throws ErrorCode::kDamaged for a wrong decimal mark.
  [[nodiscard]] FieldValue value_of(const std::string& column, std::string cell) const;
};

class ColumnSurvey {
 public:
  using UseOf = std::function<records::FieldUse(const std::string& column)>;

  /// `options` must outlive this object.
  ColumnSurvey(const TableOptions& options, UseOf use_of) : options_(options), use_of_(std::move(use_of)) {}

  /// Ignores a record that is not a well-formed CSV row.
  void add(const records::RawRecord& record);
  /// Chooses the types, and returns warnings. Throws ErrorCode::kBadRequest if needed numbers are ambiguous.
  std::vector<std::string> decide();
  /// May be called only after decide(). Thread-safe.
  [[nodiscard]] ColumnType type_of(const std::string& column, char delimiter) const;

 private:
  /// Counts the cells of one category, and keeps the first as an example for messages.
  struct CellSample {
    std::uint64_t count = 0;
    std::string first;
    std::string place;

    void add(std::string_view cell, const records::RawRecord& record);
  };

  /// Describes one column across the files with one delimiter. Arrays are indexed by decimal mark: point, then comma.
  struct ColumnStats {
    records::FieldUse use;
    CellSample texts;
    std::uint64_t flags = 0;
    std::uint64_t numbers = 0;
    std::uint64_t placeholders = 0;
    /// Counts the cells that are numbers only with this mark, as 3,5 is with a comma.
    std::array<std::uint64_t, 2> unambiguous{};
    /// Counts the cells that contain this mark and are numbers with either mark, such as 1,250.
    std::array<CellSample, 2> ambiguous;
    std::array<bool, 2> has_reals{};
    bool has_codes = false;
    bool has_altered_keys = false;
    /// True if some key has a locale's number format, which an expression could not parse from text.
    bool has_local_forms = false;

    void add(std::string_view cell, const records::RawRecord& record);
    [[nodiscard]] bool is_text() const;
  };
  using StatsByDelimiter = std::map<char, std::map<std::string, ColumnStats>>;

  /// Returns nullopt if the files with this delimiter leave the decimal mark ambiguous.
  [[nodiscard]] std::optional<char> decimal_mark_for(char delimiter) const;

  const TableOptions& options_;
  UseOf use_of_;
  StatsByDelimiter stats_;
  /// These cache the last record's file, and the statistics of its columns.
  std::shared_ptr<const records::RecordOrigin> origin_;
  std::vector<ColumnStats*> columns_;
  std::vector<std::string> cells_;
  std::map<std::pair<std::string, char>, ColumnType> types_;
};

}  // namespace skimdex::tables
