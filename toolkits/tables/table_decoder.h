#pragma once

#include <deque>
#include <mutex>
#include <set>

#include "skimdex/run_options.h"
#include "tables/column_survey.h"
#include "tables/time_reader.h"

namespace skimdex {

/// Turns the records of one source's tables into events. Where a record cannot be read rightly by itself, it first
/// looks through all of them: for the types of CSV's columns, for ambiguous times, and for JSON's text "nan".
/// Thread-safe.
class TableDecoder {
 public:
  using RecordVisitor = std::function<void(const RawRecord&)>;

  struct Source {
    ColumnSurvey::UseOf use_of;
    /// The fields that are or may be times. If `time` is one, each event gets that field from whichever column has it.
    std::vector<std::string> times;
    /// Gives all records of the source anew. Null if they come only once, which CSV must not.
    std::function<void(const RecordVisitor&)> read_again;
  };

  /// `run` must outlive this object.
  TableDecoder(TableOptions options, Source source, const RunOptions& run);

  [[nodiscard]] const TableOptions& options() const { return options_; }
  /// Of a record of CSV or JSON. Throws ErrorCode::kDamaged with the bare cause, or ErrorCode::kBadRequest with the
  /// place if the table cannot be read without a further option.
  [[nodiscard]] Event event_of(const RawRecord& record) const;

 private:
  /// What all events show together.
  struct Clues {
    /// In step with `times_`.
    std::vector<TimeClues> times;
    /// The fields of JSON that hold texts.
    std::set<std::string> texts;
  };

  /// A field that is read as a time.
  struct TimeField {
    TimeField(std::string field, FieldUse its_use, TableOptions options, bool are_live)
        : name(std::move(field)), use(its_use), reader(std::move(options), are_live) {}

    std::string name;
    FieldUse use;
    TimeReader reader;
  };

  /// Nothing if the field with this place in `times_` is to stay as it is.
  [[nodiscard]] std::optional<FieldValue> time_of(const Event& event, std::size_t place) const;
  [[nodiscard]] Event plain_event_of(const RawRecord& record) const;
  [[nodiscard]] Event event_of_row(const RawRecord& record) const;
  [[nodiscard]] std::vector<ColumnType> types_of(const RecordOrigin& origin) const;
  /// Null if the records come only once.
  [[nodiscard]] const Clues* clues() const;

  TableOptions options_;
  Source source_;
  const RunOptions& run_;
  std::deque<TimeField> times_;
  mutable std::mutex columns_mutex_;
  mutable std::optional<ColumnSurvey> columns_;
  mutable std::mutex clues_mutex_;
  mutable std::optional<Clues> clues_;
};

}  // namespace skimdex
