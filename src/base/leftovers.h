// Temporary files and folders that a later process can remove if the process that made them was killed.
#pragma once

#include "base/file.h"

namespace skimdex::inline base {

/// Returns a new hidden name, .skimdex-MACHINE-PID-RANDOM, that identifies the calling process.
std::string scratch_name();

/// Tells other machines that this process uses `folder`, until the result is closed. It never throws: without the
/// lock, other machines just leave the folder alone.
Descriptor lock_scratch_folder(const std::filesystem::path& folder);

/// Removes the scratch files and folders beside the new scratch folder `own` that belong to the same user, and whose
/// process has ended. Leaves alone whatever it cannot inspect or remove.
void reclaim_leftovers(const std::filesystem::path& own);

}  // namespace skimdex::inline base
