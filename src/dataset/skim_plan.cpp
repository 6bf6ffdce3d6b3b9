#include "dataset/skim_plan.h"

#include "base/report.h"
#include "base/text.h"
#include "dataset/remote/stubs.h"
#include "tasks/task_queue.h"

namespace skimdex {

SkimPlan::SkimPlan(Query& query, const std::vector<SkimSource>& sources, const std::vector<std::string>& globs,
                   const std::string& output)
    : run_(query.run()),
      profile_(query.snapshot().manifest().settings.profile),
      sources_(sources),
      trees_(sources, globs) {
  const Settings& settings = query.snapshot().manifest().settings;
  if (!output.empty() && any_glob_matches(profile_.linked_trees, settings.tree)) {
    fail(ErrorCode::kUnsupported,
         "in files of the profile {}, the trees {} refer to each other by entry number, and a skim of {} would break "
         "that. "
         "Read the chosen events in place, with an entry list:\n  skimdex select DATASET CUT --format entrylist -o "
         "list.root\n"
         "With --profile none, a skim copies this one tree.",
         profile_.name, join_some(profile_.linked_trees), settings.tree);
  }
  if (query.remote() != nullptr) {
    // ROOT loads while the server works.
    query.workers().warm_up(output.empty() && globs.empty() ? 0 : 1);
    fetch_stubs_of_models(query);
  }
  const auto has_several_models = [](const OutputTree& tree) { return tree.models.size() > 1; };
  if (globs.empty() && (output.empty() || std::ranges::none_of(trees_.trees(), has_several_models))) return;
  Reply reply = run_task(query.workers(), WriteTask{.trees = trees_.trees(), .plan_only = true},
                         output.empty() ? "--branches" : output);
  if (!globs.empty()) branches_ = std::move(std::get<WriteReply>(reply).branches);
}

void SkimPlan::fetch_stubs_of_models(Query& query) {
  std::map<std::string_view, SourcePlace> places;
  for (const SkimSource& source : sources_) {
    places.emplace(source.source.address, SourcePlace{source.number});
    for (const SkimSource& other : source.friends)
      places.emplace(other.source.address, SourcePlace{other.number, other.member});
  }
  StubCall call;
  std::map<std::string_view, std::size_t> wish_numbers;
  for (const OutputTree& tree : trees_.trees()) {
    for (const TreeModel& model : tree.models) {
      const auto [wish, is_new] = wish_numbers.emplace(model.source.address, call.wishes.size());
      if (is_new) call.wishes.push_back({places.at(model.source.address)});
      call.wishes[wish->second].paths.push_back(model.tree.path);
    }
  }
  const std::vector<std::string> paths =
      write_stubs(query, call, stubs_.emplace(std::filesystem::temp_directory_path()).path());
  for (OutputTree& tree : trees_.trees()) {
    for (TreeModel& model : tree.models) model.stub = paths[wish_numbers.at(model.source.address)];
  }
}

std::vector<SourceObjects> SkimPlan::objects_of(Query& query, EntryRange numbers) {
  std::vector<SourceObjects> all;
  StubCall call;
  for (auto source = std::ranges::lower_bound(sources_, numbers.begin, {}, &SkimSource::number);
       source != sources_.end() && source->number < numbers.end; ++source) {
    if (source->objects.empty()) continue;
    all.push_back({source->source, source->objects});
    call.wishes.push_back({{source->number}, source->objects});
  }
  if (!stubs_) return all;
  for (std::size_t i = 0; std::string& path : write_stubs(query, call, stubs_->path())) all[i++].stub = std::move(path);
  return all;
}

bool SkimPlan::is_needed(const TreeInfo& side) const { return any_glob_matches(profile_.needed_trees, side.path); }

void SkimPlan::notify_versions() const {
  std::set<std::string> versions;
  for (const SkimSource& source : sources_) versions.insert(source.version);
  versions.erase("");
  if (versions.size() < 2) return;
  notify(run_, "warning: the output mixes files of the versions {}; `skimdex skim --split version` keeps them apart",
         join_some(std::vector(versions.begin(), versions.end())));
}

void SkimPlan::note_change(const std::string& notice) {
  if (std::ranges::count(notices_, notice) == 0) notices_.push_back(notice);
}

void SkimPlan::notify_changes(const std::vector<std::string>& outputs) const {
  for (const std::string& notice : notices_) notify(run_, "{}", notice);
  if (!empty_outputs_.empty() && !profile_.warning_if_empty.empty()) {
    notify(run_, "warning: there are no events in {}. {}",
           join_some(std::vector(empty_outputs_.begin(), empty_outputs_.end())), profile_.warning_if_empty);
  }
  std::set<std::string> paths;
  for (const SkimSource& source : sources_) paths.insert(source.left_out.begin(), source.left_out.end());
  if (paths.empty() || outputs.empty()) return;
  notify(run_, "left out of {}: {}", join_some(outputs), join_some(std::vector(paths.begin(), paths.end())));
}

}  // namespace skimdex
