// A plug-in is executable code, and a dataset may come from anyone. So a plug-in runs only if the user trusts its hash.
#pragma once

#include "tag_index/profile.h"

namespace skimdex::sources {

/// Returns the SHA-256 in hex. Trust cannot rest on Plugin::digest, since that hash can be forged.
std::string sha256_of(std::string_view bytes);

/// Returns the SHA-256 of each library that this user trusts.
std::vector<std::string> trusted_digests();

/// Throws unless `trusted` contains `sha256`. The error says how to trust the library at `path`.
void require_trusted(const std::string& path, const std::string& sha256, std::span<const std::string> trusted);

/// Returns whether the user has trusted a build at this path, and nobody else can have written the current file.
bool is_rebuild_by_user(const std::string& path);

}  // namespace skimdex::sources
