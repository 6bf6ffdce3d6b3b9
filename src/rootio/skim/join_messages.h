// The errors and notices about joining files, which TTrees and RNTuples share.
#pragma once

#include <set>
#include <stdexcept>
#include <string>
#include <vector>

namespace skimdex::rootio {

/// Thrown when files differ too much for one output. The caller turns it into an Error, with advice for that tree.
struct JoinError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Returns a message like "branch x cannot be joined: it is float in a.root, but int32 in b.root".
std::string join_error_text(std::string_view branch, std::string_view first_form, std::string_view first_file,
                            std::string_view second_form, std::string_view second_file);

/// The ways in which an output tree departs from its sources.
struct JoinChanges {
  /// Each item reads like "nMuon to int64".
  std::vector<std::string> widened;
  std::set<std::string> filled_branches;
  std::set<std::string> filled_files;

  void add_notices(std::string_view tree, std::vector<std::string>& notices) const;
};

}  // namespace skimdex::rootio
