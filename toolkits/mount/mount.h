#pragma once

#include "skimdex/run_options.h"

namespace skimdex::mount {

/// Shows the files of a served dataset in `folder`, or those of all of a server's datasets in a folder each. Returns
/// when it is unmounted, or a signal stops it.
void mount_datasets(const std::string& url, const std::string& folder, const RunOptions& run);

}  // namespace skimdex::mount
