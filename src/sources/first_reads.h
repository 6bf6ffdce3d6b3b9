// Indexing reads only a part of a file on a server, and readers do not write to datasets. So the checksums of its other
// blocks are noted when this user first reads them, in a log for each file in the user's state folder.
#pragma once

#include "tag_index/block_checksums.h"

namespace skimdex::sources {

/// Returns the path of the log for this address and stamp.
std::string first_reads_path(const SourceRef& source);

/// Returns the entries of a log, or none if it does not exist.
Buffer<tag_index::BlockChecksums::Entry> load_first_reads(const std::string& path);

/// Appends to a log. Several processes may do so at once. A failure to write is ignored.
void add_first_reads(const std::string& path, std::span<const tag_index::BlockChecksums::Entry> entries);

}  // namespace skimdex::sources
