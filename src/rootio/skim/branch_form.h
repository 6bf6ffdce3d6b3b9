// A branch's form is the metadata that decides how its raw entries are read: its class, leaves and counters.
#pragma once

#include "base/column.h"

class TBranch;
class TTree;

namespace skimdex::rootio {

struct LeafForm {
  std::string name;
  /// The ROOT class of the leaf, such as `TLeafF`.
  std::string leaf_class;
  /// Type::kOpaque unless the leaf holds plain numbers or a C string.
  Type type = Type::kOpaque;
  /// The number of values in each entry, or for each unit of the counter.
  std::uint32_t length = 1;
  /// The fixed dimensions, such as `[2][3]`, and the range of a Double32_t or Float16_t.
  std::string shape;
  /// The key of the branch that holds the counter, and the counter's index among its leaves. Empty without a counter.
  std::string counter_branch;
  std::uint32_t counter_leaf = 0;

  SKIMDEX_FIELDS(name, leaf_class, type, length, shape, counter_branch, counter_leaf)
  bool operator==(const LeafForm&) const = default;
};

struct BranchForm {
  /// The key is unique in its tree, and is the same for the same branch in another file.
  std::string key;
  /// The key of the parent; empty at the top.
  std::string parent;
  std::string name;
  /// The name qualified with those of its parents, such as `evt.P3.Px`.
  std::string dotted_name;
  /// The ROOT class of the branch, such as `TBranchElement`.
  std::string branch_class;
  /// The class that the branch holds, or holds a member of. Empty for a leaf list.
  std::string held_class;
  /// The version, checksum and splitting of `held_class`, as readable text.
  std::string class_layout;
  /// The keys of the branches without which this one cannot be read, besides its parent.
  std::vector<std::string> counters;
  std::vector<LeafForm> leaves;

  SKIMDEX_FIELDS(key, parent, name, dotted_name, branch_class, held_class, class_layout, counters, leaves)
  bool operator==(const BranchForm&) const = default;

  [[nodiscard]] bool is_leaf_list() const { return branch_class == "TBranch"; }
  /// Returns whether this is the table that tells ROOT which branch to load for a TRef.
  [[nodiscard]] bool is_reference_table() const { return branch_class == "TBranchRef"; }
};

/// Lists all branches of a tree at all levels, parents first. Needs no dictionaries.
struct TreeBranches {
  explicit TreeBranches(TTree& tree);

  /// Returns a checksum of all forms, which is stored as TreeInfo::layout.
  [[nodiscard]] std::uint64_t layout() const;

  std::vector<TBranch*> branches;
  /// `forms[i]` describes `branches[i]`.
  std::vector<BranchForm> forms;
};

/// Returns the same list as TreeBranches::branches, without the cost of describing them.
std::vector<TBranch*> all_branches(TTree& tree);

/// Returns the letter of a number type in a leaf list, such as the `F` of `pt/F`.
constexpr char leaf_code(Type number) { return "OBbSsIiLlFD"[static_cast<std::size_t>(number)]; }

/// Returns `float` for `vector<float>` or `RVec<float>`, and an empty string for any other kind of class.
std::string_view item_class(std::string_view container);

/// Returns the stored type as text for messages, such as `float[nMuon]` or `vector<int>`.
std::string type_in_words(const BranchForm& form);

}  // namespace skimdex::rootio
