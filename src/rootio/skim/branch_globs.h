// What --branches means, alike for TTrees and RNTuples.
#pragma once

#include "tasks/skim_messages.h"

namespace skimdex {

/// What the globs say of a name. Of two verdicts on one branch, such as its own and its parent's, the greater holds.
struct GlobVerdict {
  /// Later globs have higher ranks.
  std::size_t rank = 0;
  bool keeps = false;

  auto operator<=>(const GlobVerdict&) const = default;
};

/// One for each of `names`. Throws ErrorCode::kBadRequest for a glob that must match one, and does not.
std::vector<GlobVerdict> judge_names(const BranchChoice& choice, std::span<const std::string> names);

}  // namespace skimdex
