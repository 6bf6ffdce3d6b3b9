#pragma once

#include "net/remote_file.h"

namespace skimdex::net {

std::unique_ptr<RemoteFile> open_xrootd_file(const std::string& url);

/// Returns the paths of the files inside `folder`, which ends with a slash, down to `depth` folders below it.
std::vector<std::string> list_xrootd_folder(const std::string& folder, std::size_t depth);

}  // namespace skimdex::net
