#pragma once

#include "rootio/source_file.h"

namespace skimdex::rootio {

/// Returns whether `path` is a glob that matches trees of the file, and not itself the path of one.
bool lies_in_folders(const SourceFile& file, const std::string& path);

/// The path may be a glob. Throws unless the trees that it matches have the same branches and a folder each.
TreeInfo describe_tree(SourceFile& file, const std::string& path);

}  // namespace skimdex::rootio
