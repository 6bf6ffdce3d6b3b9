// Finds and checks the sources for the verbs that copy events.
#pragma once

#include "execute/calls.h"
#include "execute/executor.h"
#include "query/dataset_share.h"
#include "skim/output_trees.h"

namespace skimdex::skim {

SkimSource skim_source(std::uint64_t number, const tag_index::FileRecord& file, EntryRange positions);
SkimSource skim_source(const tag_index::Snapshot& snapshot, std::uint64_t number);
/// Sets SkimSource::repeats, so that the outputs get the side trees of each original file once.
void mark_repeats(const tag_index::Snapshot& snapshot, std::vector<SkimSource>& sources);

/// Returns the file or friend that a client has named. Throws if it does not exist.
SkimSource source_at(const tag_index::Snapshot& snapshot, execute::SourceId place);

/// Returns the files with these numbers, with their repeats marked. If there are none, returns one file as the model of
/// an empty output.
std::vector<SkimSource> skim_sources(const tag_index::Snapshot& snapshot, const std::vector<std::uint64_t>& numbers);

/// Returns the dataset as a skim with these options sees it. Throws if the options do not go together.
execute::OpenDataset dataset_for_skim(execute::OpenDataset dataset, const SkimOptions& options, const RunOptions& run);

/// Checks each of the sources that the share touches, since a change could hide a match as well as alter one.
void require_unchanged(const execute::Executor& executor, std::span<const SkimSource> sources,
                       const query::DatasetShare& share);

}  // namespace skimdex::skim
