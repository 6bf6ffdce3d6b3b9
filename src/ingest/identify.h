#pragma once

#include "tasks/worker_pool.h"

namespace skimdex {

/// Has workers open each file without reading a tree. `visitor` gets the replies in order, with their index in `files`.
void identify_each(WorkerPool& workers, std::span<const IdentifyTask> files,
                   const std::function<void(std::size_t, const IdentifyReply&)>& visitor);

}  // namespace skimdex
