#pragma once

#include "base/source.h"
#include "storage/store.h"

namespace skimdex {

/// A blob that takes memory only for the pieces that are read. `fetch` gets whole pieces, and about `most_bytes` at
/// most. It is never called on two threads at once.
std::unique_ptr<Blob> fetched_blob(std::uint64_t size, std::uint64_t piece_bytes, std::uint64_t most_bytes,
                                   std::function<std::string(EntryRange bytes)> fetch);

}  // namespace skimdex
