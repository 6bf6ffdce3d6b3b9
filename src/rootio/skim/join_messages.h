// What TTrees and RNTuples say alike about joining.
#pragma once

#include <set>
#include <stdexcept>
#include <string>
#include <vector>

namespace skimdex {

/// Files that differ too much for one output. It is no Error yet, since the advice depends on the tree.
struct JoinRefusal : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// "branch x cannot be joined: it is float in a.root, but int32 in b.root".
std::string join_refusal(std::string_view branch, std::string_view first_form, std::string_view first_file,
                         std::string_view second_form, std::string_view second_file);

/// The ways in which an output tree departs from its sources.
struct JoinChanges {
  /// Each like "nMuon to int64".
  std::vector<std::string> widened;
  std::set<std::string> filled_branches;
  std::set<std::string> filled_files;

  void add_notices(std::string_view tree, std::vector<std::string>& notices) const;
};

}  // namespace skimdex
