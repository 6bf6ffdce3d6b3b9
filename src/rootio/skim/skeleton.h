#pragma once

#include <memory>

#include "rootio/skim/tree_plan.h"

namespace skimdex {

/// A tree with no entries and no file.
struct Skeleton {
  std::unique_ptr<TTree> tree;
  /// In step with TreePlan::branches(); null for those that are not kept.
  std::vector<TBranch*> branches;
};

/// Drops what refers to the entries or files of the source.
void empty_tree(TTree& tree);

/// Makes the tree at `path` of the same file a friend. TTree::AddFriend would read that tree, and need its classes.
void name_friend(TTree& tree, const std::string& path);

/// Assembles the planned tree from the branches of its emptied models, so that no class has to be known. `models` is in
/// step with TreePlan::models(), and may hold null for those that the plan does not need.
Skeleton assemble_skeleton(const TreePlan& plan, std::vector<std::unique_ptr<TTree>> models);

/// Of this branch alone; ROOT's own setter also changes the branches below it.
void set_compression(TBranch& branch, int compression);

}  // namespace skimdex
