// A plug-in is a program, and a dataset may come from anyone. So one runs only if this user trusts its very bytes.
#pragma once

#include "tag_index/profile.h"

namespace skimdex {

/// Of a library's bytes, in hex. Plugin::digest would not do, since it can be forged.
std::string sha256_of(std::string_view bytes);

/// The SHA-256 of each library that this user trusts.
std::vector<std::string> trusted_digests();

/// Throws, and says what to do, unless `trusted` has this SHA-256 of the library at `path`.
void require_trusted(const std::string& path, const std::string& sha256, std::span<const std::string> trusted);

/// Whether this user has trusted an earlier build at this path, and nobody else can have written the one that is there.
bool is_own_rebuild(const std::string& path);

}  // namespace skimdex
