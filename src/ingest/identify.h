#pragma once

#include "tasks/worker_pool.h"

namespace skimdex {

/// Has workers open each file, and read no tree. `visitor` gets them in order, each with its place in `files`.
void identify_each(WorkerPool& workers, std::span<const IdentifyTask> files,
                   const std::function<void(std::size_t, const IdentifyReply&)>& visitor);

}  // namespace skimdex
