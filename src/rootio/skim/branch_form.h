// What decides how the cells of a branch are read, apart from the cells themselves.
#pragma once

#include "base/column.h"

class TBranch;
class TTree;

namespace skimdex {

struct LeafForm {
  std::string name;
  /// The ROOT class of the leaf, such as `TLeafF`.
  std::string leaf_class;
  /// Type::kOpaque unless the leaf holds plain numbers or a C string.
  Type type = Type::kOpaque;
  /// Values for each entry, or for each step of the counter.
  std::uint32_t length = 1;
  /// The fixed dimensions, and the range of a packed real: `[2][3]`.
  std::string shape;
  /// The key of the branch that holds the counter, and the counter's place among its leaves. Empty for a fixed length.
  std::string counter_branch;
  std::uint32_t counter_leaf = 0;

  SKIMDEX_FIELDS(name, leaf_class, type, length, shape, counter_branch, counter_leaf)
  bool operator==(const LeafForm&) const = default;
};

struct BranchForm {
  /// Unique in its tree, and the same for the same branch in another file.
  std::string key;
  /// The key of the parent; empty at the top.
  std::string parent;
  std::string name;
  /// The name with those of its parents: `evt.P3.Px`.
  std::string dotted_name;
  /// The ROOT class of the branch, such as `TBranchElement`.
  std::string branch_class;
  /// The class that the branch holds, or holds a member of. Empty for a leaf list.
  std::string held_class;
  /// Version, checksum and splitting of that class, in words.
  std::string class_layout;
  /// The keys of the branches without which this one cannot be read, besides its parent.
  std::vector<std::string> counters;
  std::vector<LeafForm> leaves;

  SKIMDEX_FIELDS(key, parent, name, dotted_name, branch_class, held_class, class_layout, counters, leaves)
  bool operator==(const BranchForm&) const = default;

  [[nodiscard]] bool is_leaf_list() const { return branch_class == "TBranch"; }
  /// Whether this is the table that tells ROOT which branch to load for a TRef.
  [[nodiscard]] bool is_reference_table() const { return branch_class == "TBranchRef"; }
};

/// All branches of a tree at all levels, parents first. Needs none of the classes that they hold.
struct TreeBranches {
  explicit TreeBranches(TTree& tree);

  /// The value of TreeInfo::layout.
  [[nodiscard]] std::uint64_t layout() const;

  std::vector<TBranch*> branches;
  /// In step with `branches`.
  std::vector<BranchForm> forms;
};

/// The same branches as TreeBranches::branches, at a fraction of the cost.
std::vector<TBranch*> all_branches(TTree& tree);

/// The letter of a number type in a leaf list: the `F` of `pt/F`.
constexpr char leaf_code(Type number) { return "OBbSsIiLlFD"[static_cast<std::size_t>(number)]; }

/// `float` of `vector<float>` or `RVec<float>`; empty for any other class.
std::string_view item_class(std::string_view container);

/// The stored type in words, for messages: `float[nMuon]`, `vector<int>`.
std::string type_in_words(const BranchForm& form);

}  // namespace skimdex
