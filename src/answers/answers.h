#pragma once

#include "execute/calls.h"
#include "execute/open_dataset.h"

namespace skimdex::answers {

/// Takes one encoded record. `is_compressed` says that compressing it again would gain nothing.
using RecordSink = std::function<void(std::string_view record, bool is_compressed)>;

/// Answers a call on the server. Nothing in `call` is trusted. A site cache's datasets are themselves served, so it
/// forwards what it cannot answer. `manifest_checksum` is that of the dataset.
void answer(const execute::OpenDataset& dataset, std::uint64_t manifest_checksum, const execute::Call& call,
            const RecordSink& sink, const RunOptions& run);

}  // namespace skimdex::answers
