#include "base/permissions.h"

#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>

#include "base/fail.h"

namespace skimdex::inline base {
namespace {

constexpr const char* kAclAttribute = "system.posix_acl_access";

/// Returns the file's POSIX ACL, or an empty string if it has only mode bits.
std::string acl_of(const std::string& path) {
  std::string acl(std::max<ssize_t>(0, ::getxattr(path.c_str(), kAclAttribute, nullptr, 0)), '\0');
  if (!acl.empty()) acl.resize(std::max<ssize_t>(0, ::getxattr(path.c_str(), kAclAttribute, acl.data(), acl.size())));
  return acl;
}

bool set_acl(const std::string& path, const std::string& acl) {
  if (acl == acl_of(path)) return true;
  return (acl.empty() ? ::removexattr(path.c_str(), kAclAttribute)
                      : ::setxattr(path.c_str(), kAclAttribute, acl.data(), acl.size(), 0)) == 0;
}

struct stat status_of(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) fail_errno("read", path);
  return status;
}

/// Returns `mode` without the group permissions that other users do not have too.
mode_t without_group(mode_t mode) { return mode & (S_IRWXU | S_IRWXO | (mode & S_IRWXO) << 3); }

/// Calls chmod only if the mode differs, since a file system without modes shows a fixed one and refuses chmod.
void set_mode(const std::string& path, mode_t mode) {
  if (((status_of(path).st_mode ^ mode) & ACCESSPERMS) != 0 && ::chmod(path.c_str(), mode & ACCESSPERMS) != 0)
    fail_errno("set the permissions of", path);
}

}  // namespace

void inherit_permissions(const std::string& path, const std::string& old) {
  struct stat before{};
  if (::stat(old.c_str(), &before) != 0 || !S_ISREG(before.st_mode)) return;
  const struct stat fresh = status_of(path);
  const bool has_group = fresh.st_gid == before.st_gid || ::chown(path.c_str(), fresh.st_uid, before.st_gid) == 0;
  const mode_t mode = fresh.st_uid == before.st_uid ? before.st_mode : before.st_mode & fresh.st_mode;
  set_mode(path, has_group && set_acl(path, acl_of(old)) ? mode : without_group(mode));
}

void restrict_permissions(const std::string& path, const std::string& other) {
  struct stat limit{};
  if (::stat(other.c_str(), &limit) != 0 || !S_ISREG(limit.st_mode)) return;
  const struct stat own = status_of(path);
  const mode_t mode = own.st_mode & limit.st_mode;
  set_mode(path, own.st_gid == limit.st_gid && acl_of(path) == acl_of(other) ? mode : without_group(mode));
}

}  // namespace skimdex::inline base
