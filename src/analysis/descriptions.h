// What a dataset knows of a histogram's groups and axes.
#pragma once

#include "query/scope.h"

namespace skimdex::analysis {

struct GroupKinds {
  GroupKinds(const tag_index::Snapshot& snapshot, const Cut& cut, const std::vector<std::string>& by);

  /// For each group, whether it has simulated files. Where no file is labelled so, those that lack the label count.
  std::vector<bool> are_simulated;
  /// Whether some group has both simulated files and others.
  bool are_mixed = false;
};

/// Returns the unit that the profile gives `expression`, if that is one name, and else an empty text.
std::string unit_of(const std::string& expression, const tag_index::Snapshot& snapshot);

}  // namespace skimdex::analysis
