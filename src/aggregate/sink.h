// A sink sums up the events that pass a cut. It is a struct of plain settings, which can be sent anywhere, with:
//
//   struct State                            what it has summed so far, with SKIMDEX_FIELDS and merge(const State&)
//   SinkInputs inputs(const Snapshot&)      what it needs computed; this throws if the settings are wrong
//   State start()                           an empty state
//   void fill(State&, const SinkBatch&)     adds a batch of events
//
// A sink whose state grows as it is filled also has `uint64_t max_state_bytes()`. One that has `check_schema(columns,
// labels)` is shown its columns as they are in the files of each schema, before those are read.
//
// Each group has its own states, on each thread and in each worker. They are merged in any order.
#pragma once

#include "query/columns.h"

namespace skimdex::aggregate {

struct SinkInputs {
  /// Expressions whose values the sink gets.
  std::vector<query::RowColumn> columns;
  /// Further cuts, for each of which the sink gets a bit mask.
  std::vector<std::string> steps;
  /// Whether a step sees only the events that passed the step before it.
  bool are_steps_chained = false;
};

/// A bit for each row of a block. It is empty if no bit is set.
using BlockMask = std::span<const std::uint64_t>;

/// Some events of one group that passed the cut.
struct SinkBatch {
  std::uint64_t events = 0;
  /// For each of SinkInputs::columns, its values in these events. The sink may change them.
  std::span<expr::Value> values;
  /// If the sink has columns, the places of these events. They lie in one block.
  query::Matches matches;
  /// If the sink has columns or steps, the events of that block that passed the cut, and those that passed each step.
  BlockMask passing;
  std::span<const BlockMask> steps;
  /// A column that is a program has no value. The sink evaluates what it needs of it with these two.
  std::span<const query::RowColumn> columns;
  const query::RowLoader* load = nullptr;

  /// Names an event of the batch for an error, as in "entry 7 of a.root".
  [[nodiscard]] std::string place_of(std::size_t row) const {
    return fmt::format("entry {} of {}", matches.rows[row] + matches.entry_offset, matches.file->source.address);
  }

  /// Returns an element of `weights`, which are reals. Throws, naming the event `row`, unless it is finite.
  [[nodiscard]] double weight_at(std::size_t row, const expr::Value& weights, std::size_t element) const {
    const double weight = std::get<expr::Reals>(weights.data)[element];
    const bool is_missing = weights.state(element) != expr::kPresent;
    if (is_missing || !std::isfinite(weight)) refuse_weight(row, is_missing ? std::nullopt : std::optional(weight));
    return weight;
  }

  [[noreturn, gnu::noinline]] void refuse_weight(std::size_t row, std::optional<double> weight) const {
    fail(ErrorCode::kBadRequest, "the weight is {} in {}; {}", weight ? fmt::format("{}", *weight) : "missing",
         place_of(row),
         weight ? "leave such events out with a cut"
                : "write Alt$(WEIGHT, 1), or where files lack its branch, TEST ? WEIGHT : 1");
  }
};

/// `masks` has that of the cut, and then those of the steps.
inline SinkBatch batch_of(Rows::Data& rows, std::span<const BlockMask> masks) {
  return {rows.size, rows.values, rows.matches, masks[0], masks.subspan(1), rows.columns, rows.load};
}

}  // namespace skimdex::aggregate
