#pragma once

#include "execute/dask_work.h"
#include "execute/executor.h"

namespace skimdex::execute {

/// Submits work on one plan, and hands the answers over in order.
class DaskQueue {
 public:
  using Output = tasks::GraphPlace::Input;

  /// How a task relates to the files and to other tasks.
  struct Needs {
    /// The position of its first event, if it reads files.
    std::optional<std::uint64_t> files_from;
    std::vector<Output> inputs;
  };

  DaskQueue(Executor& executor, const Plan& plan, bool uses_cache = true);

  template <typename Work>
  void submit(const Work& work, Needs needs, const std::function<void(typename Work::Answer)>& on_answer) {
    submit(encode(Work::kKind) + encode(work), std::move(needs), 0,
           [on_answer](std::string_view answer) { on_answer(decode<typename Work::Answer>(answer)); });
  }
  /// Submits work whose outputs stay on the cluster, and returns the first of them. `on_done` is called in its turn.
  template <typename Work>
  Output submit_held(
      const Work& work, Needs needs, std::uint64_t outputs, const std::function<void()>& on_done = [] {}) {
    return submit(encode(Work::kKind) + encode(work), std::move(needs), outputs,
                  [on_done](std::string_view) { on_done(); });
  }
  void finish() { queue_.finish(); }

 private:
  Output submit(std::string work, Needs needs, std::uint64_t outputs, std::function<void(std::string_view)> on_answer);

  const tag_index::Snapshot& snapshot_;
  std::string subject_;
  tasks::TaskQueue queue_;
};

}  // namespace skimdex::execute
