#pragma once

#include <memory>

#include "cache/raw_chunk.h"
#include "rootio/skim/class_catalog.h"
#include "rootio/skim/compressed_basket.h"
#include "rootio/skim/output_file.h"

class TBasket;
class TBranch;

namespace skimdex::rootio {

/// Writes raw entries into the baskets of one initially empty branch of the output.
class BranchWriter {
 public:
  BranchWriter(TBranch& branch, OutputFile& output, ClassCatalog& catalog);
  BranchWriter(BranchWriter&&) noexcept;
  ~BranchWriter();

  void append(const cache::RawColumn& column);
  /// Appends a basket that has been loaded from a source, still compressed.
  void append_stored(TBasket& basket);
  /// Raises the leaf's maximum count or string length, by which ROOT's readers size their buffers.
  void include_maximum(std::size_t leaf, std::int32_t maximum);
  /// Returns what flush() will ask ROOT to compress, if anything. It is valid until this writer is next used.
  std::optional<CompressionRequest> compression_request();
  /// Writes the open basket. `compressed`, if given, is the result of compression_request().
  void flush(const CompressedBasket* compressed = nullptr);
  void finish(std::uint64_t tree_entries);

  [[nodiscard]] const TBranch& branch() const { return branch_; }
  [[nodiscard]] std::uint64_t entries() const { return entries_; }

 private:
  void append_plain(const cache::RawColumn& column);
  void append_object(std::string_view raw_entry, std::uint32_t origin);
  /// Ensures that the open basket can take an entry of this size.
  void prepare(std::size_t entry_size);
  void open_basket(const char* name, const char* title);
  void move_to(std::uint32_t position);
  void put(std::string_view raw_entry);

  TBranch& branch_;
  OutputFile& output_;
  ClassCatalog& catalog_;
  std::unique_ptr<TBasket> basket_;
  /// The size of the entries in the open basket, without padding.
  std::size_t basket_bytes_ = 0;
  std::uint64_t entries_ = 0;
};

}  // namespace skimdex::rootio
