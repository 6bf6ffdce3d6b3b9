// What the parts that do not link ROOT know about a source file.
#pragma once

#include <functional>

#include "base/column.h"

namespace skimdex::inline base {

/// What must stay the same for a file to count as unchanged.
struct FileStamp {
  std::uint64_t size_bytes = 0;
  /// A local file's modification time. Copies on servers differ in time, so a remote file has a checksum here, which is
  /// always negative. docs/format.md calls this field `modified_ns`.
  std::int64_t mtime_ns_or_checksum = 0;

  SKIMDEX_FIELDS(size_bytes, mtime_ns_or_checksum)
  bool operator==(const FileStamp&) const = default;
};

struct LocalStatus {
  FileStamp stamp;
  /// A checksum of the inode's number and change time, never 0. It changes whenever the file is replaced, but also
  /// after a chmod or a new link, so a difference is only a reason to check the bytes.
  std::uint64_t inode_mark = 0;
};

/// These throw ErrorCode::kFailed unless `path` is a regular file. The message gives the cause, but not the path.
LocalStatus status_of_file(const std::string& path);
FileStamp stamp_of(const std::string& path);

/// Where a dataset keeps the checksums of a source's blocks: a section of one of its objects.
struct ChecksumLocation {
  /// The dataset's address. It is stored empty, since datasets move.
  std::string dataset;
  std::string object;  ///< Empty if the source has no checksums.
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  std::uint64_t checksum = 0;

  SKIMDEX_FIELDS(dataset, object, offset, size, checksum)
};

/// A file as it was when it was indexed.
struct SourceRef {
  std::string address;
  FileStamp stamp;
  /// A digest of the file's size, list of keys, and first and last bytes, which hold ROOT's UUID. Copies share it.
  std::string identity;
  /// A digest of the checksums of all the file's blocks. It is empty unless the whole file has been read.
  std::string content;
  /// See LocalStatus. It is 0 if unknown, as for a file on a server or in a pack.
  std::uint64_t inode_mark = 0;
  ChecksumLocation checksums;
  /// Whether the file was never closed or is cut short, and is read as far as ROOT can recover it.
  bool is_recovered = false;

  SKIMDEX_FIELDS(address, stamp, identity)
  SKIMDEX_ADDED_FIELDS(2, content, inode_mark, checksums, is_recovered)

  /// Returns true unless the known digests show that the two files differ.
  [[nodiscard]] bool may_be_copy_of(const SourceRef& other) const {
    return identity == other.identity && (content.empty() || other.content.empty() || content == other.content);
  }
};

/// The share that one folder has of a tree in many folders.
struct FolderTree {
  std::string path;
  std::uint64_t entries = 0;

  SKIMDEX_FIELDS(path, entries)
};

/// A TTree or an RNTuple in a file, or all those that a glob matches, one after the other.
struct TreeInfo {
  /// The path from the top directory of the file: `Events`, `one/two/tree`, `DF_*/O2track`.
  std::string path;
  bool is_rntuple = false;
  std::uint64_t entries = 0;
  /// A hash that is equal for trees whose branches have the same names and stored forms, whatever their entries.
  std::uint64_t layout = 0;
  /// The trees that the glob matches, in the order of their entries. It is empty if the path is no glob.
  std::vector<FolderTree> in_folders;

  SKIMDEX_FIELDS(path, is_rntuple, entries, layout)
  SKIMDEX_ADDED_FIELDS(2, in_folders)
};

/// Returns the message "it has no tree X, only Y, Z".
std::string describe_missing_tree(const std::string& tree, std::span<const std::string> paths);

/// The half-open range of entries [begin, end). Remote files and blobs use it for ranges of bytes too.
struct EntryRange {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;

  SKIMDEX_FIELDS(begin, end)
  bool operator==(const EntryRange&) const = default;
};

/// A set of entries, as ascending ranges that do not overlap.
using EntryRanges = std::vector<EntryRange>;

/// Appends `range`, which must come after all of `ranges`, and joins it to the last one if they touch.
void add_range(EntryRanges& ranges, EntryRange range);
std::uint64_t count_entries(const EntryRanges& ranges);

/// Long work calls this often, at least once a basket, to show that it does not hang. It is cheap.
using Heartbeat = std::function<void()>;

struct ColumnRequest {
  std::size_t column = 0;  ///< An index into ColumnSource::columns().
  /// Asks for only the ColumnData::lengths of an array. This works on opaque arrays too.
  bool lengths_only = false;
};

/// The columns of one tree. Not thread-safe.
class ColumnSource {
 public:
  virtual ~ColumnSource() = default;

  [[nodiscard]] virtual std::uint64_t entries() const = 0;
  [[nodiscard]] virtual const std::vector<ColumnInfo>& columns() const = 0;
  /// Estimates the memory that reading one entry of a column takes, averaged over the tree.
  [[nodiscard]] virtual double bytes_per_entry(std::size_t column) const = 0;
  /// Returns the compressed bytes of events that have been read from the source file so far.
  [[nodiscard]] virtual std::uint64_t bytes_read() const { return 0; }
  /// Returns one result for each request, with a row for each entry. Reads only the baskets or pages that it needs.
  virtual std::vector<ColumnData> read(std::span<const ColumnRequest> requests, const EntryRanges& entries) = 0;
};

}  // namespace skimdex::inline base
