#pragma once

#include <deque>
#include <mutex>
#include <set>

#include "skimdex/run_options.h"
#include "tables/column_survey.h"
#include "tables/time_reader.h"

namespace skimdex::tables {

/// Turns the records of one source's tables into events. If a record cannot be interpreted alone, the decoder first
/// scans all records: for the types of CSV columns, for ambiguous times, and for the JSON string "nan". Thread-safe.
class TableDecoder {
 public:
  using RecordVisitor = std::function<void(const records::RawRecord&)>;

  struct Source {
    ColumnSurvey::UseOf use_of;
    /// Lists the fields that may be times. If `time` is listed, it is filled from whichever column holds the time.
    std::vector<std::string> times;
    /// Reads all records again. It is null if the source can be read only once, which is not allowed for CSV.
    std::function<void(const RecordVisitor&)> read_again;
  };

  /// `run` must outlive this object.
  TableDecoder(TableOptions options, Source source, const RunOptions& run);

  [[nodiscard]] const TableOptions& options() const { return options_; }
  /// Decodes a CSV or JSON record. Throws ErrorCode::kDamaged with only the cause for a bad record, and
  /// ErrorCode::kBadRequest with the location if the table cannot be read without a further option.
  [[nodiscard]] Event event_of(const records::RawRecord& record) const;

 private:
  /// Holds what a scan of all records has found.
  struct Evidence {
    /// Has one entry for each of `times_`.
    std::vector<TimeEvidence> times;
    /// Names the fields that hold a string in some record.
    std::set<std::string> texts;
  };

  struct TimeField {
    TimeField(std::string field, records::FieldUse its_use, TableOptions options, bool are_live)
        : name(std::move(field)), use(its_use), reader(std::move(options), are_live) {}

    std::string name;
    records::FieldUse use;
    TimeReader reader;
  };

  /// Returns the new value of the field `times_[place]`, or nullopt if the field stays unchanged.
  [[nodiscard]] std::optional<FieldValue> time_of(const Event& event, std::size_t place) const;
  [[nodiscard]] Event plain_event_of(const records::RawRecord& record) const;
  [[nodiscard]] Event event_of_row(const records::RawRecord& record) const;
  [[nodiscard]] std::vector<ColumnType> types_of(const records::RecordOrigin& origin) const;
  /// Scans all records on the first call. Returns null if the source can be read only once.
  [[nodiscard]] const Evidence* evidence() const;

  TableOptions options_;
  Source source_;
  const RunOptions& run_;
  std::deque<TimeField> times_;
  mutable std::mutex columns_mutex_;
  mutable std::optional<ColumnSurvey> columns_;
  mutable std::mutex evidence_mutex_;
  mutable std::optional<Evidence> evidence_;
};

}  // namespace skimdex::tables
