// The list of all sinks, and their states in each group.
#pragma once

#include "aggregate/count_sink.h"
#include "aggregate/fill_sink.h"
#include "aggregate/histogram_sink.h"
#include "aggregate/lumi_sink.h"
#include "aggregate/range_sink.h"
#include "aggregate/sum_sink.h"
#include "aggregate/tally_sinks.h"

namespace skimdex::aggregate {

using Sink = std::variant<CountSink, CutFlowSink, OverlapSink, HistogramSink, RangeSink, LumiSink, SumSink, FillSink>;

}  // namespace skimdex::aggregate

/// A sink takes far more memory than bytes in a message, so their number is checked before any is made.
template <>
inline void skimdex::serial::get(Cursor& in, std::vector<aggregate::Sink>& value) {
  constexpr std::size_t kMaxSinks = 100'000;
  const std::size_t count = in.count();
  if (count > kMaxSinks) fail(ErrorCode::kBadRequest, "a plan has at most {} sinks", kMaxSinks);
  value.resize(count);
  for (aggregate::Sink& sink : value) get(in, sink);
}

namespace skimdex::aggregate {

template <typename... Sinks>
std::variant<typename Sinks::State...> variant_of_states(const std::variant<Sinks...>&);
/// A state has the same index in this variant as its sink has in Sink.
using SinkState = decltype(variant_of_states(Sink()));

/// For each group that has had an event, a state for each sink.
using GroupStates = std::map<std::uint32_t, std::vector<SinkState>>;

/// Returns the states of a group, and starts them if it has none yet.
std::vector<SinkState>& states_of(GroupStates& states, std::uint32_t group, std::span<const Sink> sinks);

/// Throws if `more` does not fit the sinks, as a damaged answer would not.
void merge_states(GroupStates& states, const GroupStates& more, std::span<const Sink> sinks);

/// Sinks, with the places of their inputs in the lists of all columns and all steps.
struct SinkLayout {
  struct Inputs {
    std::uint64_t first_column = 0;
    std::uint64_t columns = 0;
    std::uint64_t first_step = 0;
    std::uint64_t steps = 0;
    SKIMDEX_FIELDS(first_column, columns, first_step, steps)
  };

  std::vector<Sink> sinks;
  /// One for each sink.
  std::vector<Inputs> inputs;
  SKIMDEX_FIELDS(sinks, inputs)

  /// `batch` has the values of all columns, or of none, and the masks of all steps. Gives each sink its part. A batch
  /// with values goes to the sinks that have columns, and one without to the others.
  void fill(std::vector<SinkState>& states, const SinkBatch& batch) const;
};

}  // namespace skimdex::aggregate
