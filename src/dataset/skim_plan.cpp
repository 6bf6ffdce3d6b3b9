#include "dataset/skim_plan.h"

#include "base/report.h"
#include "base/text.h"
#include "tasks/task_queue.h"

namespace skimdex {

SkimPlan::SkimPlan(WorkerPool& workers, const std::vector<SkimSource>& sources, const std::vector<std::string>& globs,
                   const std::string& output)
    : run_(workers.run_options()), sources_(sources), trees_(sources, globs) {
  const auto has_several_models = [](const OutputTree& tree) { return tree.models.size() > 1; };
  if (globs.empty() && (output.empty() || std::ranges::none_of(trees_.trees(), has_several_models))) return;
  Reply reply =
      run_task(workers, WriteTask{.trees = trees_.trees(), .plan_only = true}, output.empty() ? "--branches" : output);
  if (!globs.empty()) branches_ = std::move(std::get<WriteReply>(reply).branches);
}

void SkimPlan::note_change(const std::string& notice) {
  if (std::ranges::count(notices_, notice) == 0) notices_.push_back(notice);
}

void SkimPlan::notify_changes(const std::vector<std::string>& outputs) const {
  for (const std::string& notice : notices_) notify(run_, "{}", notice);
  std::set<std::string> paths;
  for (const SkimSource& source : sources_) paths.insert(source.left_out.begin(), source.left_out.end());
  if (paths.empty() || outputs.empty()) return;
  notify(run_, "left out of {}: {}", join_some(outputs), join_some(std::vector(paths.begin(), paths.end())));
}

}  // namespace skimdex
