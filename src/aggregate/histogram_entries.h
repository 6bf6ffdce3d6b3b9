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
  /// The cell of each entry. It is the one after the last for NaN, and kNowhere where a coordinate is missing.
  expr::Positions cells;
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
    const std::uint32_t* entries = entries_.data();
    const std::uint32_t* places = places_.data();
    for (const std::uint32_t i : with_cell_) use(entries[i], places[i]);
  }

 private:
  void list_entries();

  /// What `entries_` and `places_` were made for. Histograms in a row often share that, and then the lists.
  const EventSubset* subset_ = nullptr;
  const expr::Positions* rows_ = nullptr;
  std::shared_ptr<const expr::Positions> offsets_;

  expr::Positions entries_;
  expr::Positions places_;
  /// Positions in those two.
  expr::Positions with_cell_;
};

}  // namespace skimdex::aggregate
