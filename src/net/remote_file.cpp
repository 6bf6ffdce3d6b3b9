#include "net/remote_file.h"

#include "base/checksum.h"
#include "base/environment.h"
#include "net/address.h"
#include "net/s3.h"
#include "net/web_file.h"
#include "net/xrootd_file.h"

namespace skimdex::net {
namespace {

/// Moves an xrootd address to SKIMDEX_REDIRECTOR, since a site may prefer another server than the one that was indexed.
std::string redirected(const std::string& address) {
  const std::optional<std::string> prefix = is_xrootd(address) ? at_redirector("") : std::nullopt;
  if (!prefix || address.starts_with(*prefix)) return address;
  return *at_redirector(address.substr(server_of(address).size()));
}

std::unique_ptr<RemoteFile> open_by_scheme(const std::string& address) {
  if (is_s3(address)) return Bucket::of(address)->open(Bucket::key_in(address));
  if (is_url(address)) return open_web_file(address);
  if (is_xrootd(address)) return open_xrootd_file(address);
  fail(ErrorCode::kBadRequest, "skimdex reads local files, and those at s3://, https:// and root://");
}

}  // namespace

void RemoteFile::set_stamp(std::uint64_t size_bytes, std::string_view fingerprint) {
  stamp_ = {size_bytes, static_cast<std::int64_t>(checksum(fingerprint) | std::uint64_t{1} << 63)};
}

std::optional<std::string> at_redirector(std::string_view path) {
  std::string prefix = with_web_scheme(env_variable("SKIMDEX_REDIRECTOR"));
  if (prefix.empty()) return std::nullopt;
  if (!is_xrootd(prefix) && !is_url(prefix))
    fail(ErrorCode::kBadRequest, "SKIMDEX_REDIRECTOR is '{}', and must start with root:// or https://", prefix);
  while (prefix.ends_with('/')) prefix.pop_back();
  while (path.starts_with('/')) path.remove_prefix(1);
  return fmt::format("{}{}{}", prefix, is_xrootd(prefix) && prefix == server_of(prefix) ? "//" : "/", path);
}

std::unique_ptr<RemoteFile> open_remote_file(const std::string& address) {
  try {
    return open_by_scheme(redirected(address));
  } catch (const Error& error) {
    // Name the file, since the server may forbid only this one.
    if (error.code() == ErrorCode::kDenied) fail(error.code(), "{}: {}", address, error.what());
    throw;
  }
}

std::vector<std::string> list_remote_files(const std::string& start, std::size_t depth) {
  std::vector<std::string> found;
  if (is_s3(start)) {
    for (const Bucket::Listed& object : Bucket::of(start)->list(Bucket::key_in(start), depth > 0))
      found.push_back(fmt::format("{}/{}", server_of(start), object.key));
    return found;
  }
  const std::string folder = start.substr(0, start.rfind('/') + 1);
  const std::string used = redirected(folder);
  if (!is_xrootd(used)) fail(ErrorCode::kBadRequest, "a folder at {} cannot be listed; give a @list", server_of(used));
  for (const std::string& name : list_xrootd_folder(used, depth)) {
    if ((folder + name).starts_with(start)) found.push_back(folder + name);
  }
  return found;
}

}  // namespace skimdex::net
