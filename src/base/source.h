// What the parts that do not link ROOT know about a source file.
#pragma once

#include <functional>

#include "base/column.h"

namespace skimdex {

/// What must stay the same for a file to count as unchanged.
struct FileStamp {
  std::uint64_t size_bytes = 0;
  /// Of a file on a server, whose copies differ in time, a checksum that is always negative.
  std::int64_t modified_ns = 0;

  SKIMDEX_FIELDS(size_bytes, modified_ns)
  bool operator==(const FileStamp&) const = default;
};

struct LocalStatus {
  FileStamp stamp;
  /// A checksum of the inode's number and change time, and never 0. No program can put another file in this one's place
  /// and keep it. But a chmod or a new link changes it too, so it is only a reason to look at the bytes.
  std::uint64_t inode_mark = 0;
};

/// These throw ErrorCode::kFailed with the bare cause ("No such file or directory") unless `path` is a regular file.
LocalStatus status_of_file(const std::string& path);
FileStamp stamp_of(const std::string& path);

/// Where a dataset keeps the checksums of a source's blocks: a section of one of its objects.
struct ChecksumPlace {
  /// The dataset's address. It is stored empty, since datasets move.
  std::string dataset;
  /// Empty if the source has no checksums.
  std::string object;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  std::uint64_t checksum = 0;

  SKIMDEX_FIELDS(dataset, object, offset, size, checksum)
};

/// A file as it was when it was indexed.
struct SourceRef {
  std::string address;
  FileStamp stamp;
  /// A digest of its size, its list of keys and its two ends, which hold ROOT's UUID. Copies have the same.
  std::string identity;
  /// A digest of the checksums of all its blocks. Empty unless it has been read whole.
  std::string content;
  /// See LocalStatus. 0 if it is not known, as of a file on a server or in a pack.
  std::uint64_t inode_mark = 0;
  ChecksumPlace checksums;

  SKIMDEX_FIELDS(address, stamp, identity)
  SKIMDEX_ADDED_FIELDS(2, content, inode_mark, checksums)

  /// Whether nothing that is known of the two tells them apart.
  [[nodiscard]] bool may_be_copy_of(const SourceRef& other) const {
    return identity == other.identity && (content.empty() || other.content.empty() || content == other.content);
  }
};

/// A TTree or an RNTuple in a file.
struct TreeInfo {
  /// From the top of the file: `Events`, `one/two/tree`.
  std::string path;
  bool is_rntuple = false;
  std::uint64_t entries = 0;
  /// Equal for trees whose branches have the same names and stored forms, whatever their entries.
  std::uint64_t layout = 0;

  SKIMDEX_FIELDS(path, is_rntuple, entries, layout)
};

/// "it has no tree X, only Y, Z".
std::string describe_missing_tree(const std::string& tree, std::span<const std::string> paths);

/// The entries from `begin` up to, but without, `end`.
struct EntryRange {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;

  SKIMDEX_FIELDS(begin, end)
  bool operator==(const EntryRange&) const = default;
};

/// Ascending, and not overlapping.
using EntryRanges = std::vector<EntryRange>;

/// Adds entries that come after all others, joining ranges that touch.
void add_range(EntryRanges& ranges, EntryRange range);
std::uint64_t count_entries(const EntryRanges& ranges);

/// Long work calls this often, at least once a basket, to show that it does not hang. It is cheap.
using Heartbeat = std::function<void()>;

struct ColumnRequest {
  /// An index into ColumnSource::columns().
  std::size_t column = 0;
  /// Of an array, fill ColumnData::lengths alone. This works on opaque arrays too.
  bool lengths_only = false;
};

/// The columns of one tree. Not thread-safe.
class ColumnSource {
 public:
  virtual ~ColumnSource() = default;

  [[nodiscard]] virtual std::uint64_t entries() const = 0;
  [[nodiscard]] virtual const std::vector<ColumnInfo>& columns() const = 0;
  /// An estimate of the memory that reading a column's values takes, averaged over the tree.
  [[nodiscard]] virtual double bytes_per_entry(std::size_t column) const = 0;
  /// Compressed bytes of events read from a source so far.
  [[nodiscard]] virtual std::uint64_t bytes_read() const { return 0; }
  /// One result for each request, each with a row for each entry. Reads only the baskets or pages that it needs.
  virtual std::vector<ColumnData> read(std::span<const ColumnRequest> requests, const EntryRanges& entries) = 0;
};

}  // namespace skimdex
