#pragma once

#include "base/source.h"
#include "storage/store.h"

namespace skimdex::storage {

/// Returns a blob that is fetched on demand, and takes memory only for the pieces that are read. `fetch` is asked for
/// whole pieces, up to about `max_bytes` at a time, and never on two threads at once.
std::unique_ptr<Blob> fetched_blob(std::uint64_t size, std::uint64_t piece_bytes, std::uint64_t max_bytes,
                                   std::function<std::string(EntryRange bytes)> fetch);

}  // namespace skimdex::storage
