#include "skim/skim_plan.h"

#include "base/report.h"
#include "base/text.h"
#include "output/compression.h"
#include "skim/stubs.h"
#include "tasks/task_queue.h"

namespace skimdex::skim {
namespace {

/// Returns whether --as asks for a format that some source does not have.
bool needs_conversion(const std::vector<SkimSource>& sources, const std::string& format) {
  const std::optional<bool> wants_rntuple = output::asks_for_rntuple(format);
  return wants_rntuple && std::ranges::any_of(sources, [&](const SkimSource& source) {
           return source.tree && source.tree->is_rntuple != *wants_rntuple;
         });
}

std::set<std::string> folders_of_several(const std::vector<SkimSource>& models, const SourceCensus& census) {
  std::set<std::string> seen;
  std::set<std::string> repeated;
  for (std::size_t kind = 0; const SkimSource& source : models) {
    std::set<std::string> own;
    const auto add = [&](const TreeInfo& tree) {
      for (const FolderTree& stored : tree.in_folders) own.insert(folder_name(stored.path));
    };
    add(source.tree.value_or(TreeInfo()));
    std::ranges::for_each(source.side_trees, add);
    if (census.kinds[kind++].files > 1) seen.insert(own.begin(), own.end());
    // What is not merged was there already.
    seen.merge(own);
    repeated.merge(own);
  }
  return repeated;
}

}  // namespace

SkimPlan::SkimPlan(execute::Executor& executor, std::vector<SkimSource> sources, const SkimOptions& options,
                   const std::string& output, CarriedContents::Purpose purpose)
    : SkimPlan(executor, SourceCensus::of(executor.snapshot(), sources), options, output, purpose) {
  use_sources(std::move(sources));
}

SkimPlan::SkimPlan(execute::Executor& executor, const SourceCensus& census, const SkimOptions& options,
                   const std::string& output, CarriedContents::Purpose purpose)
    : run_(executor.options()),
      snapshot_(executor.snapshot()),
      profile_(snapshot_.manifest().settings.profile),
      contents_(snapshot_, census, options.carry, purpose),
      repeated_folders_(folders_of_several(contents_.models(), census)),
      converts_(needs_conversion(contents_.models(), options.format)),
      columns_(snapshot_, contents_.models(), options.branches, converts_),
      trees_(plan_trees(executor.snapshot().manifest().settings, options.format)) {
  if (const auto asked = output::Compression::parse(options.compression)) compression_ = asked->root_setting();
  const tag_index::Settings& settings = executor.snapshot().manifest().settings;
  if (!columns_.computed.zero_filled().empty()) {
    note_change(fmt::format("{}: filled in zeros or empty values for {}, which some files lack", settings.tree,
                            join_some(columns_.computed.zero_filled())));
  }
  for (const std::string& glob : columns_.idle_globs) {
    if (!glob.starts_with('!')) note_change(fmt::format("only other files of the dataset have the branches {}", glob));
  }
  const bool is_alone = !options.carry.empty() && options.carry.back() == "!*";
  if (!output.empty() && !is_alone && any_glob_matches(profile_.linked_trees, settings.tree)) {
    fail(ErrorCode::kUnsupported,
         "in files of the profile {}, the trees {} refer to each other by entry number, and a skim of {} would break "
         "that. Read the chosen events in place, with an entry list:\n"
         "  skimdex select DATASET CUT --format entrylist -o list.root\n"
         "With --carry '!*', a skim copies this one tree.",
         profile_.name, join_some(profile_.linked_trees), settings.tree);
  }
  if (!output.empty()) contents_.require_no_broken_links();
  while (!check_trees(executor, output)) trees_ = plan_trees(settings, options.format);
}

void SkimPlan::use_sources(std::vector<SkimSource> sources) {
  sources_ = std::move(sources);
  for (SkimSource& source : sources_) contents_.apply(source);
  history_.emplace(snapshot_, sources_);
}

OutputTrees SkimPlan::plan_trees(const tag_index::Settings& settings, const std::string& format) const {
  OutputTrees planned(contents_.models(), converts_ ? std::nullopt : std::optional(columns_.stored));
  tasks::OutputTree& events = planned.trees()[0];
  if (converts_) events.is_rntuple = *output::asks_for_rntuple(format);
  events.computed.forms = columns_.computed.forms();
  if (converts_ && events.computed.forms.empty()) fail(ErrorCode::kBadRequest, "no branch is left to convert");
  for (tasks::OutputTree& tree : planned.trees())
    tree.is_optional = planned.is_side(tree) && contents_.is_optional(tree.path);
  for (std::size_t i = 0; i < columns_.joined.size(); ++i)
    planned.add_computed_friend(settings.joins[i].rule.name, columns_.joined[i].forms());
  return planned;
}

bool SkimPlan::check_trees(execute::Executor& executor, const std::string& output) {
  const bool chooses_branches = !converts_ && !columns_.stored.keeps_all();
  if (executor.dataset().remote) {
    // ROOT loads while the server works.
    executor.workers().warm_up(output.empty() && !chooses_branches ? 0 : 1);
    fetch_stubs_of_models(executor);
  }
  // Even a single RNTuple may have a field that cannot be written.
  const auto may_fail = [](const tasks::OutputTree& tree) {
    return tree.models.size() > 1 || (tree.is_optional && tree.is_rntuple);
  };
  if (!chooses_branches && (output.empty() || std::ranges::none_of(trees_.trees(), may_fail))) return true;
  auto reply = std::get<tasks::WriteReply>(tasks::run_task(executor.workers(),
                                                           tasks::WriteTask{.trees = trees_.trees(), .plan_only = true},
                                                           output.empty() ? "--branches" : output));
  if (chooses_branches) branches_ = std::move(reply.branches);
  for (const auto& [path, cause] : reply.unjoinable) contents_.leave_out(path, cause);
  return reply.unjoinable.empty();
}

void SkimPlan::compute(execute::Executor& executor, const query::EventSet& events, const std::string& path,
                       std::vector<tasks::OutputTree>& trees) const {
  trees[0].computed = compute_columns(executor, &events, columns_.computed, path);
  for (std::size_t i = 0, first = trees.size() - columns_.joined.size(); i < columns_.joined.size(); ++i)
    trees[first + i].computed = compute_columns(executor, &events, columns_.joined[i], fmt::format("{}-{}", path, i));
}

void SkimPlan::fetch_stubs_of_models(execute::Executor& executor) {
  std::map<std::string_view, execute::SourceId> places;
  for (const SkimSource& source : contents_.models()) {
    places.emplace(source.source.address, execute::SourceId{source.number});
    for (const SkimSource& other : source.friends)
      places.emplace(other.source.address, execute::SourceId{other.number, other.member});
  }
  execute::StubCall call;
  std::map<std::string_view, std::size_t> request_numbers;
  for (const tasks::OutputTree& tree : trees_.trees()) {
    for (const tasks::TreeModel& model : tree.models) {
      const auto [request, is_new] = request_numbers.emplace(model.source.address, call.requests.size());
      if (is_new) call.requests.push_back({places.at(model.source.address)});
      call.requests[request->second].paths.push_back(model.tree.path);
    }
  }
  const std::vector<std::string> paths =
      write_stubs(executor, call, stubs_.emplace(std::filesystem::temp_directory_path()).path());
  for (tasks::OutputTree& tree : trees_.trees()) {
    for (tasks::TreeModel& model : tree.models) model.stub = paths[request_numbers.at(model.source.address)];
  }
}

std::vector<tasks::SourceObjects> SkimPlan::objects_of(execute::Executor& executor, const query::DatasetShare& share) {
  return history_->objects_for(executor, share, /*with_all_objects=*/true, stubs_ ? stubs_->path() : "");
}

tag_index::NewProvenance SkimPlan::provenance_of(const query::DatasetShare& share, const SelectionRecord& selection,
                                                 std::uint64_t events) {
  const auto counts_twice = [&](const SkimSource& source) {
    return !(source.side_trees.empty() && source.objects.empty()) &&
           (source.repeats == SkimSource::Repeats::kSome || selection.overcounted_files.contains(source.number));
  };
  if (std::ranges::any_of(sources_, counts_twice)) {
    note_change(
        "warning: the side trees are copied as they are, and so count some events twice; take sums of weights from "
        "`skimdex info --samples`, which gives only those that hold");
  }
  tag_index::NewProvenance provenance{selection.step, events};
  provenance.origins = history_->origins_for(share, selection);
  for (const tasks::OutputTree& tree : trees_.trees()) {
    // The first model has entries if any source has.
    if (trees_.is_side(tree) && tree.models[0].tree.entries > 0 &&
        std::ranges::count(trees_.trees()[0].trees_in_step, tree.path) == 0)
      provenance.side_trees.push_back(tree.path);
  }
  std::ranges::sort(provenance.side_trees);
  return provenance;
}

void SkimPlan::notify_versions() const {
  std::set<std::string> versions;
  for (const SkimSource& source : contents_.models()) versions.insert(source.version);
  versions.erase("");
  if (versions.size() < 2) return;
  notify(run_, "warning: the output mixes files of the versions {}; `skimdex skim --split version` keeps them apart",
         join_some(std::vector(versions.begin(), versions.end())));
}

void SkimPlan::note_change(const std::string& notice) {
  if (std::ranges::count(findings_.notices, notice) == 0) findings_.notices.push_back(notice);
}

void SkimPlan::add_findings(const Findings& more) {
  for (const std::string& notice : more.notices) note_change(notice);
  findings_.empty_outputs.insert(more.empty_outputs.begin(), more.empty_outputs.end());
}

void SkimPlan::notify_changes(const std::vector<std::string>& outputs) const {
  for (const std::string& notice : findings_.notices) notify(run_, "{}", notice);
  if (!findings_.empty_outputs.empty() && !profile_.warning_if_empty.empty()) {
    notify(run_, "warning: there are no events in {}. {}",
           join_some(std::vector(findings_.empty_outputs.begin(), findings_.empty_outputs.end())),
           profile_.warning_if_empty);
  }
  if (outputs.empty()) return;
  for (const std::string& notice : contents_.notices(outputs)) notify(run_, "{}", notice);
}

}  // namespace skimdex::skim
