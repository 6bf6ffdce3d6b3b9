#pragma once

#include <deque>
#include <functional>

#include "records/field.h"
#include "records/splitter.h"

namespace skimdex {

struct BatchColumn {
  /// Only its name and `inner_sizes` count, and whether its type is opaque.
  ColumnInfo info;
  Value value;
  /// Whether its reals were stored as floats.
  bool is_float = false;
};

/// Why a record is no event, or why a processor cannot use it.
struct EventFault {
  std::uint32_t row = 0;
  std::string cause;
};

/// Sorts them by row, and keeps the first of each.
void order_faults(std::vector<EventFault>& faults);

/// Neighbouring events of one source. Those of a ROOT file come as columns, and become Events only if some step needs
/// that.
struct EventBatch {
  std::size_t size = 0;
  /// The rows that no step has rejected, ascending.
  Positions live;
  /// One for each row, or none.
  std::vector<Event> events;
  /// First the source's own. A later column hides an earlier one of its name.
  std::vector<BatchColumn> columns;
  std::size_t source_columns = 0;
  /// What the columns' texts point to.
  std::deque<std::string> texts;
  /// What the texts of expressions' values point to, beside the events and the columns.
  std::vector<std::shared_ptr<const void>> text_owners;

  /// Where the rows came from: one record each, or entries of one file.
  std::vector<RawRecord> records;
  std::string file;
  Integers entries;
  std::vector<EventFault> faults;
  /// Of a live source: all events that arrived before this time are in this batch or an earlier one. Else 0.
  Nanoseconds complete_until = 0;
  /// The last record of a journal that the batch has used up; else 0.
  std::uint64_t last_sequence = 0;

  /// Makes so many rows, all live.
  void open_rows(std::size_t rows);
  [[nodiscard]] bool is_of_columns() const { return events.empty() && size > 0; }
  [[nodiscard]] std::string place(std::uint32_t row) const;
  [[nodiscard]] const BatchColumn* column(std::string_view name) const;
  /// Fills `events` for the live rows, unless they are there.
  void make_events();
  /// Takes the rows of the faults from `first_fault` on out of `live`.
  void drop_faulty(std::size_t first_fault);
};

/// Turns each of `batch.records` into a live event or a fault. `read` throws ErrorCode::kDamaged.
void read_records(EventBatch& batch, const std::function<Event(const RawRecord&)>& read);

inline constexpr std::size_t kMostEventsInMessage = 200'000;

/// A message holds one JSON object, an array of them, JSON Lines, or a stream. One with too many events gives a single
/// fault. One on an MQTT `topic` may also be a bare number or flag, which becomes the field `value`.
std::vector<RawRecord> records_of_message(const std::string& name, std::string_view message,
                                          const std::string& topic = {});

}  // namespace skimdex
