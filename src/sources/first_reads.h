// Indexing reads only a part of a file on a server, and readers do not write to datasets. So the checksums of its other
// blocks are noted when this user first reads them, in a log for each file in the user's state folder.
#pragma once

#include "tag_index/block_checksums.h"

namespace skimdex {

/// The path of the log for this state of the file.
std::string first_reads_path(const SourceRef& source);

/// None if there is no such log.
Buffer<BlockChecksums::Entry> load_first_reads(const std::string& path);

/// Safe beside other processes. Where the folder cannot be written, reading goes on without it.
void add_first_reads(const std::string& path, std::span<const BlockChecksums::Entry> entries);

}  // namespace skimdex
