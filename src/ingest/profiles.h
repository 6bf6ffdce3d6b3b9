#pragma once

#include "tag_index/profile.h"
#include "tasks/worker_pool.h"

namespace skimdex {

/// All known profiles, or just the one that IndexOptions::profile names.
std::vector<Profile> load_profiles(const std::string& chosen, WorkerPool& workers);

/// Notes which builds of its plug-ins are there now. Those of a profile that the user has just named, or keeps in
/// SKIMDEX_PROFILES, are trusted by that. For one that a dataset has stored, this throws unless the user trusts them.
void identify_plugins(Profile& profile, bool is_named_by_user);

}  // namespace skimdex
