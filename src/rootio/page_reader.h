#pragma once

#include <map>

#include "cache/raw_chunk.h"
#include "rootio/decompressor.h"
#include "rootio/ntuple_streams.h"
#include "rootio/source_file.h"

namespace skimdex::rootio {

/// Reads the streams of an RNTuple from its pages, with no dictionaries and no objects. It reads only the pages that
/// hold wanted elements, and decodes only those elements. Errors name the field.
class PageReader {
 public:
  struct Cluster {
    const ROOT::RClusterDescriptor* pages = nullptr;
    EntryRange entries;
  };

  /// `file` must outlive the reader.
  PageReader(SourceFile& file, const std::string& path);
  PageReader(const PageReader&) = delete;
  PageReader& operator=(const PageReader&) = delete;
  ~PageReader();

  [[nodiscard]] const ROOT::RNTupleDescriptor& descriptor() const { return descriptor_; }
  [[nodiscard]] const std::vector<NtupleStream>& streams() const { return streams_; }
  /// Returns the number of the first stream of a field, or of the field that it is projected from.
  [[nodiscard]] std::uint32_t first_stream_of(ROOT::DescriptorId_t field) const;
  /// Returns the mean size of a stream's raw entries.
  [[nodiscard]] double bytes_per_entry(std::uint32_t stream) const;
  /// Returns the clusters that have entries, in order.
  [[nodiscard]] const std::vector<Cluster>& clusters() const { return clusters_; }
  [[nodiscard]] const Cluster& cluster_of(std::uint64_t entry) const;

  /// Returns a column for each of `streams`. `expects_more` says whether the entries after these may be read next.
  std::vector<cache::RawColumn> read(std::span<const std::uint32_t> streams, const EntryRanges& entries,
                                     bool expects_more);

  /// Returns the column that holds a stream in a cluster, or null if the stream has no elements there.
  [[nodiscard]] const ROOT::RColumnDescriptor* column_in(const Cluster& cluster, std::uint32_t stream) const;
  /// Returns a page of the stream as it is stored, less its checksum, which is verified.
  Buffer<char> read_sealed(std::uint32_t stream, const ROOT::RClusterDescriptor::RPageInfo& page);

  /// Returns whether all that is read is verified against the dataset's checksums.
  [[nodiscard]] bool is_checked() const { return file_.has_all_checksums(); }
  /// Returns the compressed bytes that have been read.
  [[nodiscard]] std::uint64_t bytes_read() const { return bytes_read_; }

 private:
  class ClusterRead;
  struct Page;

  /// Appends the elements in `ranges` of a cluster, in the form that codec_of() gives them.
  void gather(const Cluster& cluster, std::uint32_t stream, const EntryRanges& ranges, Buffer<char>& out);
  void load(const Cluster& cluster, const ROOT::RColumnDescriptor& column, std::uint32_t stream, std::uint64_t element,
            Page& page);
  [[noreturn]] void fail_in(std::uint32_t stream, std::string_view cause) const;

  SourceFile& file_;
  ROOT::RNTupleDescriptor descriptor_;
  std::vector<NtupleStream> streams_;
  std::map<ROOT::DescriptorId_t, std::uint32_t> first_streams_;
  std::vector<Cluster> clusters_;
  Decompressor decompressor_;
  /// The last page of each stream is kept for the next read, if that may need it and the budget allows.
  std::vector<Page> kept_;
  std::size_t kept_bytes_ = 0;
  std::unique_ptr<Page> spare_;
  Buffer<char> packed_;
  /// Whether the next read may go on in the cluster that is being read.
  bool may_go_on_ = false;
  std::uint64_t bytes_read_ = 0;
};

}  // namespace skimdex::rootio
