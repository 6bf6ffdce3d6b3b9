#pragma once

#include "rootio/source_file.h"

namespace skimdex::rootio {

TreeInfo describe_tree(SourceFile& file, const std::string& path);

}  // namespace skimdex::rootio
