#pragma once

#include "tag_index/snapshot.h"

namespace skimdex::query {

/// Returns a notice if the text of an expression, or the ranges of the tags that it names, show that TTree::Draw,
/// RDataFrame or Python could give another answer. The expression must compile.
std::optional<std::string> notice_of_other_meaning(const std::string& text, const tag_index::Snapshot& snapshot);

}  // namespace skimdex::query
