// What the verbs that copy events share.
#pragma once

#include "execute/calls.h"
#include "execute/executor.h"
#include "query/share.h"
#include "skim/output_trees.h"

namespace skimdex::skim {

SkimSource skim_source(const tag_index::Snapshot& snapshot, std::uint64_t number);

/// Throws if a client has asked for one that is not there.
SkimSource source_at(const tag_index::Snapshot& snapshot, execute::SourcePlace place);

/// Of the files with these numbers. With none, one file with nothing to copy, as the model of an empty output.
std::vector<SkimSource> skim_sources(const tag_index::Snapshot& snapshot, const std::vector<std::uint64_t>& numbers);

/// Checks each of the files that the share touches, since a change could hide a match as well as alter one.
void require_unchanged(const execute::Executor& executor, const std::vector<std::uint64_t>& numbers,
                       const query::Share& share);

}  // namespace skimdex::skim
