#pragma once

#include "aggregate/event_subset.h"
#include "aggregate/fill_sink.h"

namespace skimdex::aggregate {

/// The entries that some events give a histogram. Arrays are paired by position, and a single value goes with each.
struct HistogramEntries {
  /// Takes a value for each axis, and then the factor if the booking has one. They must outlive this.
  HistogramEntries(const FillSink::Booking& booking, std::vector<const expr::Value*> given);

  /// The values in one shape, as reals. A factor is NaN where it is missing.
  std::vector<const expr::Value*> values;
  /// What `values` point to, unless the given ones were fit as they were.
  std::vector<expr::Value> converted;
  /// Null if each event has one entry.
  std::shared_ptr<const expr::Positions> offsets;
  /// The cell of each entry. It is the one after the last for NaN, and arbitrary for a gap.
  expr::Positions cells;
  /// It is not 0 for an entry that lacks a coordinate, and may be empty if none does.
  expr::Flags gaps;
  /// For each event, 1 if a value has a fault or arrays differ in length. It is empty if there is no such event.
  expr::Flags unfit;
};

/// The entries of some events that have a cell, as a flat list. A loop over it has no branch that the data decides.
class ChosenEntries {
 public:
  /// `entries` are those of `subset`, and `rows` lie in it. Both of the latter must outlive this, and not change.
  void choose(const HistogramEntries& entries, const EventSubset& subset, const expr::Positions& rows);

  /// Calls `use` with each entry, and the place of its event in the subset.
  void for_each(const auto& use) const {
    const List& chosen = gaps_.empty() ? all_ : with_cell_;
    const std::uint32_t* entries = chosen.entries.data();
    const std::uint32_t* places = chosen.places.data();
    for (std::size_t i = 0, count = chosen.entries.size(); i < count; ++i) use(entries[i], places[i]);
  }

 private:
  struct List {
    expr::Positions entries;
    expr::Positions places;
  };

  void list_entries();
  void leave_out_gaps();

  /// What the lists were made for. Histograms in a row often share that, and then the lists.
  const EventSubset* subset_ = nullptr;
  const expr::Positions* rows_ = nullptr;
  std::shared_ptr<const expr::Positions> offsets_;
  expr::Flags gaps_;

  List all_;
  List with_cell_;
};

}  // namespace skimdex::aggregate
