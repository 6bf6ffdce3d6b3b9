#include "aggregate/sinks.h"

namespace skimdex::aggregate {
namespace {

/// Calls `work` with `index`, which is that of an alternative of Sink, as a constant. Two sinks may have the same type
/// of state, so std::visit cannot pair a sink with its state.
template <std::size_t kIndex = 0, typename Work>
void with_sink_index(std::size_t index, const Work& work) {
  if (index == kIndex) return work(std::integral_constant<std::size_t, kIndex>());
  if constexpr (kIndex + 1 < std::variant_size_v<Sink>) with_sink_index<kIndex + 1>(index, work);
}

}  // namespace

std::vector<SinkState>& states_of(GroupStates& states, std::uint32_t group, std::span<const Sink> sinks) {
  std::vector<SinkState>& own = states[group];
  for (const Sink& sink : sinks.subspan(own.size())) {
    with_sink_index(sink.index(), [&](auto index) {
      own.emplace_back(std::in_place_index<index()>, std::get<index()>(sink).start());
    });
  }
  return own;
}

void merge_states(GroupStates& states, const GroupStates& more, std::span<const Sink> sinks) {
  for (const auto& [group, others] : more) {
    std::vector<SinkState>& own = states_of(states, group, sinks);
    if (!std::ranges::equal(own, others, {}, &SinkState::index, &SinkState::index))
      fail(ErrorCode::kDamaged, "a result is not of the kind that was asked for");
    for (std::size_t i = 0; i < own.size(); ++i) {
      const SinkState& other = others[i];
      with_sink_index(other.index(), [&](auto index) { std::get<index()>(own[i]).merge(std::get<index()>(other)); });
    }
  }
}

void SinkLayout::fill(std::vector<SinkState>& states, const SinkBatch& batch) const {
  for (std::size_t i = 0; i < sinks.size(); ++i) {
    if ((inputs[i].columns == 0) != batch.values.empty()) continue;
    SinkBatch own = batch;
    if (!batch.values.empty()) own.values = batch.values.subspan(inputs[i].first_column, inputs[i].columns);
    if (!batch.columns.empty()) own.columns = batch.columns.subspan(inputs[i].first_column, inputs[i].columns);
    own.steps = batch.steps.subspan(inputs[i].first_step, inputs[i].steps);
    with_sink_index(sinks[i].index(),
                    [&](auto index) { std::get<index()>(sinks[i]).fill(std::get<index()>(states[i]), own); });
  }
}

}  // namespace skimdex::aggregate
