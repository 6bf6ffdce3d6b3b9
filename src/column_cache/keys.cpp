#include "column_cache/keys.h"

#include <chrono>

#include "base/checksum.h"
#include "sources/plugin_trust.h"
#include "sources/sources.h"

namespace skimdex::column_cache {
namespace {

/// Raise it when a file could read as other columns or values than before, or when a task's reply changes its form.
constexpr int kReaderVersion = 3;

std::string versioned_digest(std::string_view content) {
  return digest(fmt::format("{} {} {}", SKIMDEX_VERSION, kReaderVersion, content));
}

/// Some file systems keep whole seconds, so a file that was written within the last two may be written again unnoticed.
bool is_settled(const FileStamp& stamp) {
  using std::chrono::seconds;
  const std::chrono::nanoseconds modified(stamp.mtime_ns_or_checksum);
  return modified % seconds(1) != seconds(0) ||
         std::chrono::abs(std::chrono::system_clock::now().time_since_epoch() - modified) > seconds(2);
}

/// `inode_mark` is that of now. A file that has been touched is thus read, and so verified, again.
std::string version_of(const SourceRef& source, std::uint64_t inode_mark, bool is_verified) {
  return encode(source.identity) + encode(source.stamp) + encode(inode_mark) + encode(is_verified) +
         encode(is_verified ? source.content : "");
}

template <typename VersionOf>
std::string key_from(const SourceRef& source, const std::string& tree, const tag_index::Additions& additions,
                     const VersionOf& version) {
  std::string all = version(source) + encode(tree) + encode(additions.joins.digest);
  for (const tag_index::Friend& other : additions.friends)
    all += encode(other.name) + encode(other.tree.path) + version(other.source);
  for (const tag_index::Plugin& plugin : additions.plugins) all += encode(plugin.digest);
  // A plug-in that has lost the user's trust must be refused, as it is without a cache.
  if (!additions.plugins.empty()) all += encode(sources::trusted_digests());
  return versioned_digest(all);
}

}  // namespace

std::optional<LocalStatus> settled_status(const std::string& address) {
  try {
    const LocalStatus status = sources::source_status(address);
    return status.stamp.mtime_ns_or_checksum < 0 || is_settled(status.stamp) ? std::optional(status) : std::nullopt;
  } catch (const Error& error) {
    if (sources::is_fatal_to_run(error)) throw;
    return std::nullopt;
  }
}

std::string description_key(const std::string& address, const LocalStatus& status, std::string_view question) {
  return versioned_digest(encode(address) + encode(status.stamp) + encode(status.inode_mark) + digest(question));
}

std::optional<std::string> file_key(const SourceRef& source, const std::string& tree,
                                    const tag_index::Additions& additions) {
  bool are_unchanged = true;
  std::string key = key_from(source, tree, additions, [&](const SourceRef& each) {
    const std::optional<LocalStatus> now = are_unchanged ? settled_status(each.address) : std::nullopt;
    are_unchanged = now && now->stamp == each.stamp;
    return are_unchanged ? version_of(each, now->inode_mark, !each.checksums.object.empty()) : "";
  });
  return are_unchanged ? std::optional(std::move(key)) : std::nullopt;
}

std::vector<std::string> file_keys_for_indexing(const tag_index::FileRecord& file) {
  std::vector<std::string> keys;
  for (const bool is_verified : {true, false}) {
    keys.push_back(key_from(file.source, file.tree.value().path, file.additions,
                            [&](const SourceRef& each) { return version_of(each, each.inode_mark, is_verified); }));
  }
  return keys;
}

}  // namespace skimdex::column_cache
