#include "dataset/output_trees.h"

namespace skimdex {

OutputTrees::OutputTrees(const std::vector<SkimSource>& sources, std::vector<std::string> globs) {
  trees_.push_back({.branches = std::move(globs)});
  // A tree with entries is the better model: an empty one may be a job's leftover, with no branches.
  for (const bool has_entries : {true, false}) {
    for (const SkimSource& source : sources) {
      if (source.tree && (source.tree->entries > 0) == has_entries) add_model(0, source.source, *source.tree);
      for (const TreeInfo& side : source.side_trees) {
        if ((side.entries > 0) != has_entries) continue;
        const auto [place, is_new] = side_numbers_.emplace(side.path, trees_.size());
        if (is_new) trees_.emplace_back();
        add_model(place->second, source.source, side);
      }
    }
  }
  if (trees_[0].models.empty()) fail(ErrorCode::kBadRequest, "none of the files has a tree of events to copy");
}

void OutputTrees::add_model(std::uint32_t number, const SourceRef& source, const TreeInfo& tree) {
  std::vector<TreeModel>& models = trees_[number].models;
  if (!models.empty() && models[0].tree.is_rntuple != tree.is_rntuple) {
    const std::string& first = models[0].source.address;
    fail(ErrorCode::kUnsupported, "{} is an RNTuple in {} and a TTree in {}, and one output cannot join the two",
         tree.path, tree.is_rntuple ? source.address : first, tree.is_rntuple ? first : source.address);
  }
  if (models_.emplace(std::pair(number, tree.layout), models.size()).second) models.push_back({source, tree});
}

}  // namespace skimdex
