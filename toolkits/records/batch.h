#pragma once

#include <deque>
#include <functional>

#include "records/field.h"
#include "records/splitter.h"

namespace skimdex::records {

struct BatchColumn {
  /// Only the name, `inner_sizes` and whether the type is opaque are used.
  ColumnInfo info;
  expr::Value value;
  /// True if the source stored the reals as 32-bit floats.
  bool is_float = false;
};

/// Says why a record could not be parsed, or why a processor cannot use its event.
struct EventFault {
  std::uint32_t row = 0;
  std::string cause;
};

/// Sorts the faults by row, and keeps only the first fault of each row.
void sort_and_dedupe_faults(std::vector<EventFault>& faults);

/// Holds consecutive events of one source. Events of a ROOT file stay in columns until a step needs Event objects.
struct EventBatch {
  std::size_t size = 0;
  /// Lists the rows that no step has rejected, in ascending order.
  expr::Positions live;
  /// Holds one event for each row, or is empty while the batch is columnar.
  std::vector<Event> events;
  /// The source's columns come first. A later column hides an earlier one of the same name.
  std::vector<BatchColumn> columns;
  std::size_t source_columns = 0;
  /// Owns the strings that the columns' string views point to.
  std::deque<std::string> texts;
  /// Keeps alive the strings that expression results point to, if no event or column owns them.
  std::vector<std::shared_ptr<const void>> text_owners;

  /// A row comes either from one of `records`, or from one of the `entries` of `file`.
  std::vector<RawRecord> records;
  std::string file;
  expr::Integers entries;
  std::vector<EventFault> faults;
  /// All events that arrived before this time are in this batch or an earlier one. It is 0 unless the source is live.
  Nanoseconds complete_until = 0;
  /// The sequence number of the last journal record that this batch consumed, or 0.
  std::uint64_t last_sequence = 0;

  /// Sets the number of rows, and marks all of them as live.
  void reset_rows(std::size_t rows);
  [[nodiscard]] bool is_columnar() const { return events.empty() && size > 0; }
  [[nodiscard]] std::string place(std::uint32_t row) const;
  [[nodiscard]] const BatchColumn* column(std::string_view name) const;
  /// Builds `events` from the columns for the live rows. Does nothing if the events exist already.
  void make_events();
  /// Removes from `live` the rows of all faults from index `first_fault` on.
  void drop_faulty(std::size_t first_fault);
};

/// Turns each of `batch.records` into a live event, or into a fault if `read` throws ErrorCode::kDamaged.
void read_records(EventBatch& batch, const std::function<Event(const RawRecord&)>& read);

inline constexpr std::size_t kMaxEventsInMessage = 200'000;

/// Splits a message: one JSON object, an array of objects, JSON Lines, or a binary stream. Too many events give a
/// single fault. With an MQTT `topic`, a bare number or boolean is accepted too, and becomes the field `value`.
std::vector<RawRecord> records_of_message(const std::string& name, std::string_view message,
                                          const std::string& topic = {});

}  // namespace skimdex::records
