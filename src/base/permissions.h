// A file that replaces another must not be open to anyone whom the old one kept out.
#pragma once

#include <string>

namespace skimdex::inline base {

/// Gives `path` the mode, group and ACL of the file `old`, if that exists. If `old` belongs to another user, the mode
/// is only narrowed. If the group or ACL cannot be kept, the group gets no more rights than other users.
void inherit_permissions(const std::string& path, const std::string& old);

/// Removes from `path` the permissions that the file `other` does not grant. Does nothing if `other` does not exist.
void restrict_permissions(const std::string& path, const std::string& other);

}  // namespace skimdex::inline base
