#pragma once

#include "aggregate/sink.h"
#include "aggregate/sums.h"

namespace skimdex::aggregate {

/// Adds up the values of an expression. Integers add up exactly.
struct SumSink {
  struct State {
    expr::Wide integers = 0;
    CompensatedSum reals;
    bool has_reals = false;
    SKIMDEX_FIELDS(integers, reals, has_reals)

    void merge(const State& other) {
      // A damaged answer may hold any number, and must not overflow.
      integers = static_cast<expr::Wide>(static_cast<__uint128_t>(integers) + static_cast<__uint128_t>(other.integers));
      reals.add(other.reals);
      has_reals |= other.has_reals;
    }

    /// Adds the elements from `first` up to `end` that are present.
    void add(const expr::Value& value, std::size_t first, std::size_t end) {
      std::visit(
          [&]<typename Element>(const Buffer<Element>& elements) {
            for (std::size_t i = first; i < end; ++i) {
              if (value.state(i) != expr::kPresent) continue;
              if constexpr (std::is_same_v<Element, double>) {
                reals.add(elements[i]);
                has_reals = true;
              } else if constexpr (!std::is_same_v<Element, std::string_view>) {
                integers += elements[i];
              }
            }
          },
          value.data);
    }
  };

  std::string expression;
  SKIMDEX_FIELDS(expression)

  [[nodiscard]] SinkInputs inputs(const tag_index::Snapshot& snapshot) const {
    return {{query::number_column(snapshot, expression)}};
  }
  static State start() { return {}; }
  static void fill(State& state, const SinkBatch& batch) { state.add(batch.values[0], 0, batch.values[0].size()); }

  /// The sum is an integer if all values were, and 64 bits hold it.
  static std::variant<std::int64_t, std::uint64_t, double> result(const State& state) {
    if (state.has_reals || state.integers < expr::kMinInteger || state.integers > expr::kMaxInteger) {
      CompensatedSum all = state.reals;
      all.add(static_cast<double>(state.integers));
      return all.value();
    }
    if (state.integers > INT64_MAX) return static_cast<std::uint64_t>(state.integers);
    return static_cast<std::int64_t>(state.integers);
  }
};

}  // namespace skimdex::aggregate
