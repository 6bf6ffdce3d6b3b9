#include "rootio/skim/branch_globs.h"

#include <set>

#include "base/text.h"
#include "expr/catalog.h"

namespace skimdex::rootio {
namespace {

/// Returns the longest of `names` that names the column or an object around it, or else an empty string.
std::string_view holder_of(std::string_view column, std::span<const std::string> names) {
  std::string_view holder;
  for (const std::string& name : names) {
    const bool holds = column.starts_with(name) && (column.size() == name.size() || column[name.size()] == '.');
    if (holds && name.size() > holder.size()) holder = name;
  }
  return holder;
}

[[noreturn]] void fail_unmatched(const std::string& glob, std::span<const std::string> names) {
  const std::set<std::string> distinct(names.begin(), names.end());
  const std::vector<std::string> nearest = nearest_names(glob, std::vector(distinct.begin(), distinct.end()));
  fail(ErrorCode::kBadRequest, "no branch matches '{}'{}", glob,
       nearest.empty() ? "" : "; the nearest names are " + join_some(nearest));
}

}  // namespace

std::vector<GlobDecision> apply_globs(const tasks::BranchChoice& choice, std::span<const std::string> names) {
  // If the first glob is an exclusion, all branches start out as kept.
  std::vector<GlobDecision> decisions(names.size(), {0, choice.globs.at(0).starts_with('!')});
  for (const std::string& id : choice.ids) {
    const std::string_view holder = holder_of(id, names);
    for (std::size_t i = 0; i < names.size(); ++i) decisions[i].keeps |= names[i] == holder;
  }
  for (std::size_t rank = 1; const std::string& text : choice.globs) {
    const GlobDecision decision{rank++, !text.starts_with('!')};
    const std::string glob = text.substr(decision.keeps ? 0 : 1);
    bool matches_any = false;
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (!expr::branch_matches(glob, names[i])) continue;
      decisions[i] = decision;
      matches_any = true;
    }
    if (!matches_any && std::ranges::count(choice.optional_globs, text) == 0) fail_unmatched(glob, names);
  }
  return decisions;
}

}  // namespace skimdex::rootio
