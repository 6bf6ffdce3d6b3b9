#pragma once

#include "skimdex/index.h"
#include "storage/store.h"
#include "tasks/worker_pool.h"

namespace skimdex {

/// Throws, with the right command line, if `dataset` looks like a first input.
void require_place_for_dataset(const std::string& dataset, const std::vector<std::string>& inputs);

/// An index that is used once, and at once, records no checksums of its sources.
enum class IndexUse : std::uint8_t { kLasting, kOnce };

/// index(), on workers that the caller keeps.
IndexReport index_files(const std::shared_ptr<Store>& store, const std::vector<std::string>& inputs,
                        const IndexOptions& options, WorkerPool& workers, IndexUse use = IndexUse::kLasting);

}  // namespace skimdex
