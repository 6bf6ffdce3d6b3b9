// Applies the globs of --branches, in the same way for TTrees and RNTuples.
#pragma once

#include "tasks/skim_messages.h"

namespace skimdex::rootio {

/// Whether the globs keep a name. If several decisions apply to a branch, such as its parent's, the greatest wins.
struct GlobDecision {
  /// Later globs have higher ranks.
  std::size_t rank = 0;
  bool keeps = false;

  auto operator<=>(const GlobDecision&) const = default;
};

/// Returns a decision for each of `names`. Throws ErrorCode::kBadRequest if a required glob matches none of them.
std::vector<GlobDecision> apply_globs(const tasks::BranchChoice& choice, std::span<const std::string> names);

}  // namespace skimdex::rootio
