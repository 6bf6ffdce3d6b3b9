#pragma once

#include "tasks/worker_pool.h"

namespace skimdex::ingest {

/// Has workers open each file without reading a tree. `visitor` gets the replies in order, with their index in `files`.
void identify_each(tasks::WorkerPool& workers, std::span<const tasks::IdentifyTask> files,
                   const std::function<void(std::size_t, const tasks::IdentifyReply&)>& visitor);

}  // namespace skimdex::ingest
