#pragma once

#include "tag_index/profile.h"
#include "tasks/worker_pool.h"

namespace skimdex {

/// Loads all known profiles if `chosen` is empty, and otherwise only that one. See IndexOptions::profile.
std::vector<Profile> load_profiles(const std::string& chosen, WorkerPool& workers);

/// Records the digests of the profile's plug-ins. Naming a profile, or keeping it in SKIMDEX_PROFILES, makes its
/// plug-ins trusted. For a profile that a dataset has stored, this throws unless the user already trusts them.
void identify_plugins(Profile& profile, bool is_named_by_user);

}  // namespace skimdex
