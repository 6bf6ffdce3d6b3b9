// The names under which the cache keeps what was read from files. Each covers the file's status now, so nothing is
// ever found for a file that has changed.
#pragma once

#include "tag_index/records.h"

namespace skimdex::column_cache {

/// Returns the status of a file, or nothing if it cannot be reached or could still change unnoticed.
std::optional<LocalStatus> settled_status(const std::string& address);

/// Returns the key of the answer to `question` about the file that has this address and status.
std::string description_key(const std::string& address, const LocalStatus& status, std::string_view question);

/// Returns the start of the keys of a tree's columns, or nothing unless the file and its friends still have their
/// stamps. What was verified against checksums never shares a key with what was not.
std::optional<std::string> file_key(const SourceRef& source, const std::string& tree,
                                    const tag_index::Additions& additions);

/// Returns the file keys whose columns may go into a new index of a file: those of a dataset, and of a direct read.
std::vector<std::string> file_keys_for_indexing(const tag_index::FileRecord& file);

}  // namespace skimdex::column_cache
