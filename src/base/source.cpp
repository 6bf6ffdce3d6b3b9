#include "base/source.h"

#include <sys/stat.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "base/checksum.h"
#include "base/text.h"

namespace skimdex::inline base {

LocalStatus status_of_file(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) fail(ErrorCode::kFailed, "{}", std::generic_category().message(errno));
  if (!S_ISREG(status.st_mode)) fail(ErrorCode::kFailed, "not a regular file");
  const auto nanoseconds = [](const timespec& time) {
    return std::int64_t{time.tv_sec} * 1'000'000'000 + time.tv_nsec;
  };
  const std::array<std::uint64_t, 2> inode{status.st_ino, static_cast<std::uint64_t>(nanoseconds(status.st_ctim))};
  return {{static_cast<std::uint64_t>(status.st_size), nanoseconds(status.st_mtim)}, checksum(bytes_of(inode)) | 1};
}

FileStamp stamp_of(const std::string& path) { return status_of_file(path).stamp; }

std::string describe_missing_tree(const std::string& tree, std::span<const std::string> paths) {
  if (paths.empty()) return "it has no tree";
  return fmt::format("it has no tree {}, only {}", tree, join_some(paths));
}

void add_range(EntryRanges& ranges, EntryRange range) {
  if (range.begin == range.end) return;
  if (!ranges.empty() && ranges.back().end == range.begin) {
    ranges.back().end = range.end;
  } else {
    ranges.push_back(range);
  }
}

std::uint64_t count_entries(const EntryRanges& ranges) {
  std::uint64_t entries = 0;
  for (const EntryRange& range : ranges) entries += range.end - range.begin;
  return entries;
}

}  // namespace skimdex::inline base
