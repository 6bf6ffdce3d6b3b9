// Finds out what a file holds beside its events, for skims to carry.
#pragma once

#include <set>

#include "rootio/source_file.h"
#include "tag_index/records.h"

namespace skimdex::rootio {

/// Fills in the tree, side trees, objects and content notes of `record`, given its source and the paths of its friends.
/// If the file is a skim, `whole_trees` are the side trees that its provenance lists.
void list_contents(SourceFile& file, const tag_index::Settings& settings, const std::set<std::string>& whole_trees,
                   tag_index::FileRecord& record);

}  // namespace skimdex::rootio
