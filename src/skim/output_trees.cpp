#include "skim/output_trees.h"

#include "base/text.h"

namespace skimdex::skim {
namespace {

std::vector<std::string> friend_names(const SkimSource& source) {
  std::vector<std::string> names;
  std::ranges::transform(source.friends, std::back_inserter(names), &SkimSource::name);
  return names;
}

tasks::OutputTree output_like(const TreeInfo& tree) {
  return {.path = tree.path, .example_path = tree.in_folders.empty() ? "" : model_tree(tree).path};
}

}  // namespace

OutputTrees::OutputTrees(const std::vector<SkimSource>& sources, const std::optional<tasks::BranchChoice>& branches) {
  const auto first = std::ranges::find_if(sources, [](const SkimSource& source) { return source.tree.has_value(); });
  if (first == sources.end()) fail(ErrorCode::kBadRequest, "none of the files has a tree of events to copy");
  trees_.push_back(output_like(*first->tree));
  trees_[0].branches = branches.value_or(tasks::BranchChoice());
  add_friends(sources, *first);
  // A tree with entries is the better model: an empty one may be a job's leftover, with no branches.
  for (const bool has_entries : {true, false}) {
    for (const SkimSource& source : sources) {
      if (source.tree && (source.tree->entries > 0) == has_entries) {
        if (branches) add_model(0, source.source, *source.tree);
        for (std::uint32_t number = 1; const SkimSource& other : source.friends)
          add_model(number++, other.source, *other.tree);
      }
      for (const std::vector<TreeInfo>* others : {&source.trees_in_step, &source.side_trees}) {
        for (const TreeInfo& side : *others) {
          if ((side.entries > 0) == has_entries) add_side(source.source, side);
        }
      }
      for (const TreeInfo& other : source.trees_in_step) {
        if (std::ranges::count(trees_[0].trees_in_step, other.path) == 0) trees_[0].trees_in_step.push_back(other.path);
      }
    }
  }
  for (std::size_t number = 1; number <= first->friends.size(); ++number) {
    if (std::ranges::count(trees_, trees_[number].path, &tasks::OutputTree::path) == 1) continue;
    fail(ErrorCode::kBadRequest, "the output would have two trees {}; index the friend as NAME:TREE",
         trees_[number].path);
  }
}

void OutputTrees::add_side(const SourceRef& source, const TreeInfo& side) {
  const auto [place, is_new] = side_numbers_.emplace(side.path, trees_.size());
  if (is_new) trees_.push_back(output_like(side));
  add_model(place->second, source, side);
}

tasks::OutputTree OutputTrees::friend_named(const std::string& name) const {
  const tasks::OutputTree& events = trees_[0];
  if (events.example_path.empty()) return {.path = name == events.path ? name + "Friend" : name};
  const std::string own = name == base_name(events.example_path) ? name + "Friend" : name;
  return {.path = path_in(folder_name(events.path), own),
          .example_path = path_in(folder_name(events.example_path), own)};
}

void OutputTrees::add_computed_friend(const std::string& name, std::vector<ColumnForm> forms) {
  tasks::OutputTree tree = friend_named(name);
  if (std::ranges::count(trees_, tree.path, &tasks::OutputTree::path) > 0)
    fail(ErrorCode::kBadRequest, "the output would have two trees {}; index the join as NAME:TREE", tree.path);
  tree.is_rntuple = trees_[0].is_rntuple;
  tree.computed.forms = std::move(forms);
  if (!tree.is_rntuple) trees_[0].friends.push_back(tree.path);
  trees_.push_back(std::move(tree));
}

void OutputTrees::add_friends(const std::vector<SkimSource>& sources, const SkimSource& first) {
  for (const SkimSource& source : sources) {
    if (!source.tree || friend_names(source) == friend_names(first)) continue;
    fail(ErrorCode::kUnsupported,
         "{} has the friends [{}] and {} has [{}], so a friend would not stay in step. Skim these files apart.",
         first.source.address, join_some(friend_names(first)), source.source.address, join_some(friend_names(source)));
  }
  for (const SkimSource& other : first.friends) {
    trees_.push_back(friend_named(other.name));
    if (!other.tree->is_rntuple) trees_[0].friends.push_back(trees_.back().path);
  }
}

void OutputTrees::add_model(std::uint32_t number, const SourceRef& source, const TreeInfo& tree) {
  std::vector<tasks::TreeModel>& models = trees_[number].models;
  if (!models.empty() && models[0].tree.is_rntuple != tree.is_rntuple) {
    const std::string& first = models[0].source.address;
    fail(ErrorCode::kUnsupported, "{} is an RNTuple in {} and a TTree in {}, and one output cannot join the two{}",
         tree.path, tree.is_rntuple ? source.address : first, tree.is_rntuple ? first : source.address,
         number == 0 ? "; --as converts one kind" : "");
  }
  trees_[number].is_rntuple = tree.is_rntuple;
  if (models_.emplace(std::pair(number, tree.layout), models.size()).second)
    models.push_back({source, model_tree(tree)});
}

}  // namespace skimdex::skim
