#pragma once

#include "index/profile.h"
#include "tasks/worker_pool.h"

namespace skimdex {

/// All known profiles, or just the one that IndexOptions::profile names.
std::vector<Profile> load_profiles(const std::string& chosen, WorkerPool& workers);

/// Notes which builds of its plug-ins are there now.
void identify_plugins(Profile& profile);

}  // namespace skimdex
