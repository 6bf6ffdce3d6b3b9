#pragma once

#include "rootio/source_file.h"

namespace skimdex {

TreeInfo describe_tree(SourceFile& file, const std::string& path);

}  // namespace skimdex
