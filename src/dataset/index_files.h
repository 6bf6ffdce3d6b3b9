#pragma once

#include "skimdex/index.h"
#include "storage/store.h"
#include "tasks/worker_pool.h"

namespace skimdex {

/// index(), on workers that the caller keeps.
IndexReport index_files(const std::shared_ptr<Store>& store, const std::vector<std::string>& inputs,
                        const IndexOptions& options, WorkerPool& workers);

}  // namespace skimdex
