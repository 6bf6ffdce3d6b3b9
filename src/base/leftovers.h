// Temporary files and folders that a later process can remove if their own was killed.
#pragma once

#include "base/file.h"

namespace skimdex {

/// A new hidden name, .skimdex-MACHINE-PID-RANDOM, that says which process made it.
std::string scratch_name();

/// Tells other machines that this process uses `folder`, until the result is closed. It never throws: without the
/// lock, other machines just leave the folder alone.
Descriptor lock_scratch_folder(const std::filesystem::path& folder);

/// Removes the scratch files and folders beside `own` that belong to the same user, and whose process has ended.
/// What cannot be judged or removed stays.
void reclaim_leftovers(const std::filesystem::path& own);

}  // namespace skimdex
