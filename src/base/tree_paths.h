// The paths of trees in a ROOT file, and trees that lie in many folders.
#pragma once

#include "base/source.h"

namespace skimdex::inline base {

/// A tree in many folders gains these columns: an entry's folder, and its number there.
inline constexpr const char* kFolderColumn = "folder";
inline constexpr const char* kFolderEntryColumn = "folder_entry";

/// These divide `one/two/tree` into `one/two` and `tree`, and put it together again. The top folder is empty.
std::string folder_name(std::string_view path);
std::string base_name(std::string_view path);
std::string path_in(std::string_view folder, std::string_view name);

bool is_tree_glob(std::string_view path);

/// A tree as its file stores it, and the entries of a TreeInfo that it holds.
struct StoredTree {
  TreeInfo tree;
  EntryRange span;
};

/// Returns the tree of each folder, or else `tree` itself.
std::vector<StoredTree> stored_trees(const TreeInfo& tree);

/// Returns the stored tree that shows the branches of all: the first with entries, or else the first.
TreeInfo model_tree(const TreeInfo& tree);

/// Returns those of `entries` that lie in `span`, counted from its start.
EntryRanges entries_within(const EntryRanges& entries, EntryRange span);

}  // namespace skimdex::inline base
