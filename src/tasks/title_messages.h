// Reading the titles of branches, which a dataset does not store. The work travels as the bytes of a ToolkitTask.
#pragma once

#include "base/source.h"

namespace skimdex::tasks {

struct TitlesWork {
  /// The ToolkitTask::toolkit of this work. Workers do it themselves, and load no module.
  static constexpr const char* kName = "titles";

  SourceRef source;
  std::string tree;

  SKIMDEX_FIELDS(source, tree)
};

struct Titles {
  /// Branches whose title only spells out their name and type are left out.
  std::map<std::string, std::string> by_branch;

  SKIMDEX_FIELDS(by_branch)
};

}  // namespace skimdex::tasks
