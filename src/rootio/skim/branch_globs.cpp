#include "rootio/skim/branch_globs.h"

#include <set>

#include "base/text.h"

namespace skimdex {
namespace {

/// The longest of `names` that is the column's own, or that of an object around it. Empty if there is none.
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

std::vector<GlobVerdict> judge_names(const BranchChoice& choice, std::span<const std::string> names) {
  // Leaving branches out, with nothing before it, means leaving them out of all.
  std::vector<GlobVerdict> verdicts(names.size(), {0, choice.globs.at(0).starts_with('!')});
  for (const std::string& id : choice.ids) {
    const std::string_view holder = holder_of(id, names);
    for (std::size_t i = 0; i < names.size(); ++i) verdicts[i].keeps |= names[i] == holder;
  }
  for (std::size_t rank = 1; const std::string& text : choice.globs) {
    const GlobVerdict verdict{rank++, !text.starts_with('!')};
    const std::string glob = text.substr(verdict.keeps ? 0 : 1);
    bool matches_any = false;
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (!glob_matches(glob, names[i])) continue;
      verdicts[i] = verdict;
      matches_any = true;
    }
    if (!matches_any && std::ranges::count(choice.optional_globs, text) == 0) fail_unmatched(glob, names);
  }
  return verdicts;
}

}  // namespace skimdex
