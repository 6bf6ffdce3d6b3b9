// Gives each column of CSV one type, from all its cells in all files and from what the run does with it.
#pragma once

#include <functional>
#include <map>

#include "records/field_use.h"
#include "records/splitter.h"
#include "tables/table_options.h"

namespace skimdex {

/// How the cells of one column are read.
struct ColumnType {
  /// A column of flags counts as one of integers.
  enum class Kind : std::uint8_t { kText, kInteger, kReal };

  Kind kind = Kind::kText;
  char decimal_mark = '.';
  /// Whether an empty cell is an empty text, and not missing.
  bool keeps_empty_text = false;
  /// Whether other cells of the column have the other decimal mark, so that one such as 1.012 cannot be told.
  bool has_other_mark = false;

  /// Among numbers and flags, any other cell stays text. Throws ErrorCode::kDamaged for a wrong decimal mark.
  [[nodiscard]] FieldValue value_of(const std::string& column, std::string cell) const;
};

class ColumnSurvey {
 public:
  using UseOf = std::function<FieldUse(const std::string& column)>;

  /// `options` must outlive this object.
  ColumnSurvey(const TableOptions& options, UseOf use_of) : options_(options), use_of_(std::move(use_of)) {}

  /// Passes over a record that is no well-formed row of CSV.
  void add(const RawRecord& record);
  /// After the last row. Returns warnings, and throws ErrorCode::kBadRequest if numbers that are needed are ambiguous.
  std::vector<std::string> decide();
  /// After decide(). Thread-safe.
  [[nodiscard]] ColumnType type_of(const std::string& column, char delimiter) const;

 private:
  /// Some cells that are alike, and the first of them.
  struct Cells {
    std::uint64_t count = 0;
    std::string first;
    std::string place;

    void add(std::string_view cell, const RawRecord& record);
  };

  /// What one column holds in the files of one delimiter. Those of two entries are by decimal mark: point, then comma.
  struct Tally {
    FieldUse use;
    Cells texts;
    std::uint64_t flags = 0;
    std::uint64_t numbers = 0;
    std::uint64_t placeholders = 0;
    /// Those that are numbers with this mark alone, as 3,5 is with a comma.
    std::array<std::uint64_t, 2> sure{};
    /// Those that have this mark and are numbers either way, as 1,250 is.
    std::array<Cells, 2> doubtful;
    std::array<bool, 2> has_reals{};
    bool has_codes = false;
    bool has_altered_keys = false;
    /// Whether some number needs this reader, since an expression could not read it from its text.
    bool has_local_forms = false;

    void add(std::string_view cell, const RawRecord& record);
    [[nodiscard]] bool is_text() const;
  };
  using Tallies = std::map<char, std::map<std::string, Tally>>;

  /// Nothing if the cells of files with this delimiter do not tell.
  [[nodiscard]] std::optional<char> decimal_mark_for(char delimiter) const;

  const TableOptions& options_;
  UseOf use_of_;
  Tallies tallies_;
  /// Those of the columns of the last record's file.
  std::shared_ptr<const RecordOrigin> origin_;
  std::vector<Tally*> columns_;
  std::vector<std::string> cells_;
  std::map<std::pair<std::string, char>, ColumnType> types_;
};

}  // namespace skimdex
