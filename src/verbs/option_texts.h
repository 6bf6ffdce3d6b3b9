// Options and outputs of the other reading verbs that the command line and HTTP spell alike.
#pragma once

#include "skimdex/dataset.h"

namespace skimdex::verbs {

/// Returns `cut` with the name and the text of NAME=CUT. `option` is for errors.
NamedCut parse_named_cut(const std::string& text, Cut cut, std::string_view option);
/// `text` is "file", labels, or a size.
SplitOptions parse_split(const std::string& text, std::string_view option);
/// `text` is "both", "first" or "second".
Presence parse_presence(std::string_view text);

/// Throws unless the dataset has ids to list.
void require_ids(const Dataset& dataset);
/// Returns a line with the id of each row from `first` up to `end`. `rows` must have the default columns.
std::string id_lines(const Rows& rows, std::size_t first = 0, std::size_t end = SIZE_MAX);

}  // namespace skimdex::verbs
