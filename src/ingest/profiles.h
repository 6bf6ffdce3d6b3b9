#pragma once

#include "tag_index/profile.h"
#include "tasks/worker_pool.h"

namespace skimdex::ingest {

/// Loads all known profiles if `chosen` is empty, and otherwise only that one. See IndexOptions::profile.
std::vector<tag_index::Profile> load_profiles(const std::string& chosen, tasks::WorkerPool& workers);

/// Records the digests of the profile's plug-ins. Naming a profile, or keeping it in SKIMDEX_PROFILES, makes its
/// plug-ins trusted. For a profile that a dataset has stored, this throws unless the user already trusts them.
void identify_plugins(tag_index::Profile& profile, bool is_named_by_user);

}  // namespace skimdex::ingest
