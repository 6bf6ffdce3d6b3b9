#pragma once

#include "execute/calls.h"
#include "execute/open_dataset.h"

namespace skimdex::answers {

/// Takes one encoded record. Compressing it again is of no use if `is_packed`.
using RecordSink = std::function<void(std::string_view record, bool is_packed)>;

/// The server's side of a call. Nothing in `call` is trusted. A site's datasets are themselves served, and it passes on
/// what its cache cannot answer. `manifest_checksum` is that of the dataset.
void answer(const execute::OpenDataset& dataset, std::uint64_t manifest_checksum, const execute::Call& call,
            const RecordSink& sink, const RunOptions& run);

}  // namespace skimdex::answers
