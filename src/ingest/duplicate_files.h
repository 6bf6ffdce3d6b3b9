#pragma once

#include "ingest/update.h"
#include "tasks/worker_pool.h"

namespace skimdex {

/// Two files that have the same identity may still differ in the middle. So this has workers read those of them whole
/// whose content is not known, and notes it in `update`. `earlier` are the files that the dataset has already.
void tell_twins_apart(Update& update, const std::vector<SourceRef>& earlier, WorkerPool& workers);

}  // namespace skimdex
