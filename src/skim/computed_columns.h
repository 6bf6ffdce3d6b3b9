// A skim copies stored branches, and computes the rest: definitions, labels, thinned collections, joined trees, and all
// branches if it converts between TTree and RNTuple.
#pragma once

#include "execute/executor.h"
#include "skim/output_trees.h"

namespace skimdex::skim {

/// What --branches and --as ask for.
struct ColumnChoice {
  /// Throws if a computed column cannot be written. With `converts`, no branch of the events is copied.
  ColumnChoice(const tag_index::Snapshot& snapshot, const std::vector<SkimSource>& sources,
               const std::vector<std::string>& globs, bool converts);

  /// The branches of the events to copy. It means nothing in a conversion.
  tasks::BranchChoice stored;
  /// The globs that match only branches of other files of the dataset, like `genWeight` in a skim of real data.
  std::vector<std::string> idle_globs;
  output::TableLayout computed;
  /// The columns of each join, in the order of Settings::joins.
  std::vector<output::TableLayout> joined;
};

/// Works out the columns of `layout` for the events, into a scratch file at `path`.
tasks::ComputedColumns compute_columns(execute::Executor& executor, const execute::EventChoice& events,
                                       const output::TableLayout& layout, const std::string& path);

}  // namespace skimdex::skim
