#include "rootio/survey.h"

#include "rootio/event_columns.h"
#include "rootio/matcher_evaluator.h"
#include "rootio/provenance_objects.h"
#include "rootio/tree_info.h"
#include "tag_index/conventions.h"

namespace skimdex::rootio {
namespace {

/// Tries profiles on one file, and opens each tree once for all of them.
class Recogniser {
 public:
  Recogniser(SourceFile& file, const std::string& wanted)
      : file_(file),
        usual_trees_(wanted.empty() ? tag_index::event_tree_candidates(file.tree_paths()) : std::vector{wanted}) {}

  /// `tree` is the profile's tree of events in this file. A profile that names none is tried on the usual ones.
  bool fits(const tag_index::Profile& profile, const std::optional<std::string>& tree) {
    const auto fits_tree = [&](const std::string& path) {
      return evaluators_.try_emplace(path, file_, path).first->second.any_matches(profile.recognisers);
    };
    return profile.trees.empty() ? std::ranges::any_of(usual_trees_, fits_tree) : tree && fits_tree(*tree);
  }

 private:
  SourceFile& file_;
  std::vector<std::string> usual_trees_;
  std::map<std::string, MatcherEvaluator> evaluators_;
};

}  // namespace

tasks::SurveyReply survey(SourceFile& file, const tasks::SurveyTask& task, std::span<const std::string> trusted,
                          const Heartbeat& heartbeat) {
  tasks::SurveyReply reply{.tree_paths = file.tree_paths()};
  std::string wanted = task.tree;
  Recogniser recogniser(file, task.tree);
  for (std::size_t i = 0; i < task.profiles.size() && !reply.profile; ++i) {
    const tag_index::Profile& profile = task.profiles[i];
    const std::optional<std::string> tree = find_event_tree(profile, file, task.tree);
    if (!task.is_profile_chosen && !recogniser.fits(profile, tree)) continue;
    reply.profile = i;
    if (wanted.empty() && !profile.trees.empty()) wanted = tree.value_or(profile.trees[0]);
  }
  std::vector<std::string> paths;
  if (wanted.empty()) {
    paths = task.all_trees ? file.tree_paths() : tag_index::event_tree_candidates(file.tree_paths());
  } else if (file.has_tree(wanted)) {
    paths = {wanted};
  }
  for (const std::string& path : paths) {
    const TreeInfo tree = describe_tree(file, path);
    std::vector<tag_index::Friend> friends = task.additions.friends;
    for (tag_index::Friend& other : friends) {
      with_friend_context(other, [&] {
        SourceFile own(other.source.address, heartbeat, task.recovers);
        describe_friend(other, own, tree.entries);
      });
    }
    EventColumns columns(file, path, friends);
    columns.add_from_metadata();
    reply.notices = columns.add_plugins(task.additions.plugins, trusted);
    reply.trees.push_back({tree, columns.columns()});
  }
  if (std::optional<FoundProvenance> provenance = task.all_trees ? read_provenance(file, "") : std::nullopt) {
    reply.steps = std::move(provenance->steps);
    reply.origins = std::move(provenance->lineage.origins);
  }
  return reply;
}

}  // namespace skimdex::rootio
