// Fills all histograms of an analysis. Its one column is a program, which it evaluates step by step on fewer and fewer
// events. docs/internals.md has the method.
#pragma once

#include "aggregate/binning.h"
#include "aggregate/range_sink.h"
#include "aggregate/sums.h"
#include "skimdex/analysis.h"

namespace skimdex {
SKIMDEX_FIELDS_OF(Analysis::Text, text, origin)
SKIMDEX_FIELDS_OF(Analysis::Definition, name, expression)
SKIMDEX_FIELDS_OF(Analysis::Variation, name, replacements)
}  // namespace skimdex

namespace skimdex::aggregate {

/// The name under which a variation replaces the weight.
inline constexpr std::string_view kWeightName = "weight";

struct FillSink {
  static constexpr std::size_t kMaxAxes = 3;
  /// The limit on the cells of all histograms in all regions, variations and groups.
  static constexpr std::uint64_t kMaxCells = 10'000'000;
  /// A result's names and axes take about as much memory as this many cells.
  static constexpr std::uint64_t kLeastCellsCharged = 10;
  /// The limit on the expressions times the variations.
  static constexpr std::size_t kMaxResults = 200'000;

  /// A *stage* is a set of events. Stage 0 has all, and stage i + 1 those that pass step i.
  struct Step {
    Analysis::Text cut;
    /// The stage that it narrows, which must be an earlier one.
    std::uint32_t stage = 0;
    SKIMDEX_FIELDS(cut, stage)
  };

  struct Axis {
    Analysis::Text of;
    Binning binning;
    SKIMDEX_FIELDS(of, binning)
  };

  struct Booking {
    std::vector<Axis> axes;
    Analysis::Text factor;
    /// One for each of its regions.
    std::vector<std::uint32_t> stages;
    SKIMDEX_FIELDS(axes, factor, stages)

    /// Returns the number of cells, with underflows and overflows.
    [[nodiscard]] std::uint64_t cells() const;
  };

  struct AxisRange {
    RangeSink::State range;
    bool has_reals = false;
    SKIMDEX_FIELDS(range, has_reals)
  };

  struct State {
    /// For each booking, stage of it and variation: its cells, and a last one for NaN. It is empty until it is filled.
    std::vector<std::vector<Counter>> histograms;
    /// The events of each stage, with no variation.
    std::vector<Counter> stages;
    /// With `finds_ranges`, one for each axis of each booking.
    std::vector<AxisRange> ranges;
    /// The steps that paired arrays of different lengths.
    std::set<std::uint32_t> uneven_steps;
    SKIMDEX_FIELDS(histograms, stages, ranges, uneven_steps)

    void merge(const State& other);
  };

  std::vector<Step> steps;
  std::vector<Booking> bookings;
  /// Empty to count.
  Analysis::Text weight;
  /// The first has no replacements.
  std::vector<Analysis::Variation> variations;
  /// Whether to find the range of each axis, and fill nothing.
  bool finds_ranges = false;
  SKIMDEX_FIELDS(steps, bookings, weight, variations, finds_ranges)

  [[nodiscard]] SinkInputs inputs(const tag_index::Snapshot& snapshot) const;
  /// Throws if a variation needs a column that the files lack, since its histograms would be empty.
  void check_schema(std::span<const query::RowColumn> columns, const Labels& labels) const;
  [[nodiscard]] State start() const;
  void fill(State& state, const SinkBatch& batch) const;
  [[nodiscard]] std::uint64_t max_state_bytes() const { return cells() * sizeof(Counter); }

  /// Returns the number of cells in one group, or a lower bound if that is over kMaxCells.
  [[nodiscard]] std::uint64_t cells() const;
  /// Returns the number of histograms in one group.
  [[nodiscard]] std::uint64_t histograms() const;
  [[nodiscard]] bool is_weighted() const;
  /// The program has this many results for each variation: the weight, the steps, and each booking's axes and factor.
  [[nodiscard]] std::size_t results_in_variation() const;
};

/// Returns whether some file is labelled as simulated. Variations then leave the other files alone.
bool has_simulated_files(const tag_index::Snapshot& snapshot);

}  // namespace skimdex::aggregate
