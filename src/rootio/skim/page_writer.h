#pragma once

#include <ROOT/RNTupleModel.hxx>
#include <ROOT/RPageStorageFile.hxx>

#include "rootio/page_reader.h"

class TDirectory;

namespace skimdex::rootio {

/// Writes an RNTuple from the elements of its streams, with no objects. All threads compress its pages. It throws
/// ROOT::RException if the output fails.
class PageWriter {
 public:
  /// `heartbeat` and `folder` must outlive the writer.
  PageWriter(std::unique_ptr<ROOT::RNTupleModel> model, const std::string& name, TDirectory& folder, int compression,
             std::size_t threads, const Heartbeat& heartbeat);

  [[nodiscard]] const std::vector<NtupleStream>& streams() const { return streams_; }
  /// Returns the stream for column `index` of the field with this dotted name, if there is one.
  [[nodiscard]] std::optional<std::uint32_t> stream_named(const std::string& field, std::uint32_t index) const;

  /// Appends elements to the open cluster. They are converted if `type` is not the stream's.
  void append(std::uint32_t stream, Type type, std::string_view elements);
  /// Takes over the pages that the stream `own` of `source` has in a cluster, as they are. That cluster must be all of
  /// the open one. Returns false, and does nothing, if they are encoded or compressed otherwise, or have no checksums.
  bool copy_pages(std::uint32_t stream, PageReader& source, const PageReader::Cluster& cluster, std::uint32_t own);
  /// Takes what encode_streamer_types() gave for a source.
  void add_streamer_types(const std::string& encoded);

  /// Returns the size of the elements in the open cluster.
  [[nodiscard]] std::size_t open_bytes() const { return open_bytes_; }
  void end_cluster(std::uint64_t entries);
  void finish();

 private:
  struct SealedPage {
    Buffer<char> bytes;
    std::size_t elements = 0;
  };
  struct OpenStream {
    const ROOT::RColumnDescriptor* column = nullptr;
    std::unique_ptr<ROOT::Internal::RColumnElementBase> codec;
    Buffer<char> elements;
    std::vector<SealedPage> pages;
  };

  /// Turns lengths into offsets, and tags into switches. Returns the size of an element.
  std::size_t locate_elements(std::uint32_t stream);
  [[nodiscard]] Buffer<char> compressed_page(std::uint32_t stream, std::string_view elements, std::size_t count) const;

  int compression_;
  std::size_t threads_;
  const Heartbeat& heartbeat_;
  /// The fields hold pages of the sink, and so must go first.
  ROOT::Internal::RPageSinkFile sink_;
  std::unique_ptr<ROOT::RNTupleModel> model_;
  std::vector<NtupleStream> streams_;
  std::map<std::pair<std::string, std::uint32_t>, std::uint32_t> by_name_;
  std::vector<OpenStream> open_;
  std::size_t open_bytes_ = 0;
  std::set<std::string> streamer_types_;
};

}  // namespace skimdex::rootio
