#pragma once

#include <filesystem>

namespace skimdex::inline base {

/// Renames the file `from` to `to`, unless that name is taken, in which case it returns false. Of several processes
/// that try at once, one succeeds. It works on file systems with few or no hard links too.
bool rename_unless_taken(const std::filesystem::path& from, const std::filesystem::path& to);

}  // namespace skimdex::inline base
