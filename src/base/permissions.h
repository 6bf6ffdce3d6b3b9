// A file that replaces another must not be open to anyone whom the old one kept out.
#pragma once

#include <string>

namespace skimdex {

/// Gives `path` the mode, group and ACL of the file `old`, if there is one. Another user's file only ever takes
/// permissions away, and a group that cannot be kept loses its own.
void inherit_permissions(const std::string& path, const std::string& old);

/// Takes from `path` the permissions that the file `other` does not give, if there is one.
void restrict_permissions(const std::string& path, const std::string& other);

}  // namespace skimdex
