#include "skim/skim_plan.h"

#include "base/report.h"
#include "base/text.h"
#include "expr/binder.h"
#include "skim/stubs.h"
#include "tag_index/conventions.h"
#include "tasks/task_queue.h"

namespace skimdex::skim {
namespace {

/// Returns the columns that hold the ids, or that the ids are computed from.
std::vector<std::string> id_columns(const tag_index::Snapshot& snapshot) {
  std::vector<std::string> names;
  for (const std::string& id : snapshot.manifest().settings.ids) {
    if (!snapshot.catalog().knows(id)) continue;
    const expr::Expr expr = expr::compile_name(id, snapshot.catalog());
    expr::for_each_node(expr, [&](const expr::Expr& node) {
      if (node.op == expr::Op::kColumn) names.push_back(node.text);
    });
  }
  for (const ColumnInfo& column : snapshot.manifest().columns) {
    if (!names.empty() && !snapshot.manifest().settings.are_ids_named && tag_index::is_further_id_field(column))
      names.push_back(column.name);
  }
  return names;
}

/// Returns the globs that match columns of the dataset but of none of these sources, like `genWeight` in real data.
std::vector<std::string> globs_for_other_files(const tag_index::Snapshot& snapshot,
                                               const std::vector<SkimSource>& sources,
                                               const std::vector<std::string>& globs) {
  const tag_index::Manifest& manifest = snapshot.manifest();
  std::set<std::string_view> digests;
  for (const SkimSource& source : sources) digests.insert(snapshot.file(source.number).schema);
  std::vector<bool> is_here(manifest.columns.size());
  for (const tag_index::SchemaRow& schema : manifest.schemas) {
    if (digests.erase(schema.digest) == 0) continue;
    for (std::size_t i = 0; i < is_here.size(); ++i)
      is_here[i] = is_here[i] || schema.tag_levels[i] != tag_index::TagLevel::kAbsent;
  }
  std::vector<std::string> elsewhere;
  std::ranges::copy_if(globs, std::back_inserter(elsewhere), [&](const std::string& text) {
    const std::string glob = text.substr(text.starts_with('!') ? 1 : 0);
    bool matches_any = false;
    for (std::size_t i = 0; i < is_here.size(); ++i) {
      // The glob may name a split object, of which only members are columns.
      if (!expr::column_matches(glob, manifest.columns[i]) && !glob_matches(glob + ".*", manifest.columns[i].name))
        continue;
      if (is_here[i]) return false;
      matches_any = true;
    }
    return matches_any;
  });
  return elsewhere;
}

tasks::BranchChoice branch_choice(const tag_index::Snapshot& snapshot, const std::vector<SkimSource>& sources,
                                  const std::vector<std::string>& globs) {
  tasks::BranchChoice choice{globs};
  if (choice.keeps_all()) return choice;
  choice.optional_globs = globs_for_other_files(snapshot, sources, globs);
  choice.ids = id_columns(snapshot);
  return choice;
}

}  // namespace

SkimPlan::SkimPlan(execute::Executor& executor, std::vector<SkimSource> sources, const std::vector<std::string>& globs,
                   const std::string& output)
    : run_(executor.options()),
      profile_(executor.snapshot().manifest().settings.profile),
      sources_(std::move(sources)),
      history_(executor.snapshot(), sources_),
      trees_(sources_, branch_choice(executor.snapshot(), sources_, globs)) {
  for (const std::string& glob : trees_.trees()[0].branches.optional_globs) {
    if (!glob.starts_with('!')) note_change(fmt::format("only other files of the dataset have the branches {}", glob));
  }
  const tag_index::Settings& settings = executor.snapshot().manifest().settings;
  if (!output.empty() && any_glob_matches(profile_.linked_trees, settings.tree)) {
    fail(ErrorCode::kUnsupported,
         "in files of the profile {}, the trees {} refer to each other by entry number, and a skim of {} would break "
         "that. "
         "Read the chosen events in place, with an entry list:\n  skimdex select DATASET CUT --format entrylist -o "
         "list.root\n"
         "With --profile none, a skim copies this one tree.",
         profile_.name, join_some(profile_.linked_trees), settings.tree);
  }
  if (executor.dataset().remote) {
    // ROOT loads while the server works.
    executor.workers().warm_up(output.empty() && globs.empty() ? 0 : 1);
    fetch_stubs_of_models(executor);
  }
  const auto has_several_models = [](const tasks::OutputTree& tree) { return tree.models.size() > 1; };
  if (globs.empty() && (output.empty() || std::ranges::none_of(trees_.trees(), has_several_models))) return;
  tasks::Reply reply = tasks::run_task(executor.workers(), tasks::WriteTask{.trees = trees_.trees(), .plan_only = true},
                                       output.empty() ? "--branches" : output);
  if (!globs.empty()) branches_ = std::move(std::get<tasks::WriteReply>(reply).branches);
}

void SkimPlan::fetch_stubs_of_models(execute::Executor& executor) {
  std::map<std::string_view, execute::SourceId> places;
  for (const SkimSource& source : sources_) {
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
  return history_.objects_for(executor, share, /*with_all_objects=*/true, stubs_ ? stubs_->path() : "");
}

tag_index::NewProvenance SkimPlan::provenance_of(const query::DatasetShare& share, const SelectionRecord& selection,
                                                 std::uint64_t events) {
  if (history_.repeats_side_trees(selection)) {
    note_change(
        "warning: the side trees are copied as they are, and so count some events twice; take sums of weights from "
        "`skimdex info --samples`, which gives only those that hold");
  }
  tag_index::NewProvenance provenance{selection.step, events};
  provenance.origins = history_.origins_for(share, selection);
  return provenance;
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

}  // namespace skimdex::skim
