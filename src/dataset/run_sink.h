#pragma once

#include "execute/executor.h"
#include "query/scope.h"

namespace skimdex::dataset {

/// Runs a plan of one sink, and returns its state in each group of `by`. With no labels there is one group.
template <typename OneSink>
ByGroup<typename OneSink::State> run_sink(execute::Executor& executor, const OneSink& sink, const Cut& cut,
                                          const std::vector<std::string>& by) {
  const query::Grouping grouping(executor.snapshot(), cut, by);
  const std::vector<aggregate::Sink> sinks{sink};
  execute::PlanResult result = executor.run({cut, by, sinks});
  ByGroup<typename OneSink::State> states;
  for (std::uint32_t group = 0; group < grouping.groups().size(); ++group) {
    const auto take = [&]<typename State>(State& state) {
      if constexpr (std::is_same_v<State, typename OneSink::State>)
        states.push_back({grouping.groups()[group], std::move(state)});
    };
    std::visit(take, aggregate::states_of(result.states, group, sinks)[0]);
  }
  return states;
}

/// Runs a verb that fills one sink from start to finish, and returns the sink's result in each group.
template <typename OneSink>
auto results_of(const execute::OpenDataset& dataset, const OneSink& sink, const Cut& cut,
                const std::vector<std::string>& by, const RunOptions& run) {
  const std::unique_ptr<execute::Executor> executor = execute::Executor::of(dataset.for_cut(cut, run), run);
  ByGroup<decltype(sink.result(sink.start()))> results;
  for (auto& [labels, state] : run_sink(*executor, sink, cut, by))
    results.push_back({std::move(labels), sink.result(state)});
  executor->finish();
  return results;
}

}  // namespace skimdex::dataset
