#pragma once

#include <memory>

#include "rootio/skim/tree_plan.h"

namespace skimdex::rootio {

/// A tree with no entries and no file.
struct Skeleton {
  std::unique_ptr<TTree> tree;
  /// One pointer for each of TreePlan::branches(). It is null if the branch is not kept.
  std::vector<TBranch*> branches;
};

/// Removes from `tree` everything that refers to the entries or files of its source.
void empty_tree(TTree& tree);

/// Makes the tree at `path` of the same file a friend. TTree::AddFriend would read that tree, and need its classes.
void name_friend(TTree& tree, const std::string& alias, const std::string& path);

/// Assembles the planned tree from the branches of its emptied models, so that no dictionary is needed. `models` is
/// parallel to TreePlan::models(), and may hold null for those that the plan does not need.
Skeleton assemble_skeleton(const TreePlan& plan, std::vector<std::unique_ptr<TTree>> models);

/// Sets the compression of this branch alone. ROOT's own setter also changes its sub-branches.
void set_compression(TBranch& branch, int compression);

}  // namespace skimdex::rootio
