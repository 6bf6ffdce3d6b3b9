#pragma once

#include <memory>

#include "cache/cells.h"
#include "rootio/skim/class_catalog.h"
#include "rootio/skim/output_file.h"
#include "rootio/skim/packed_basket.h"

class TBasket;
class TBranch;

namespace skimdex {

/// Puts cells into the baskets of one empty branch of the output.
class BranchWriter {
 public:
  BranchWriter(TBranch& branch, OutputFile& output, ClassCatalog& catalog);
  BranchWriter(BranchWriter&&) noexcept;
  ~BranchWriter();

  void append(const CellColumn& column);
  /// Makes room in ROOT's readers for a count, or a string length, of `maximum`.
  void include_maximum(std::size_t leaf, std::int32_t maximum);
  /// What flush() will have compressed, if anything. It holds until this writer is next used.
  std::optional<PackingOrder> packing_order();
  /// Writes the open basket. `packed` may hold the outcome of its order.
  void flush(const PackedBasket* packed = nullptr);
  void finish(std::uint64_t tree_entries);

  [[nodiscard]] std::uint64_t cells() const { return cells_; }

 private:
  void append_plain(const CellColumn& column);
  void append_object(std::string_view cell, std::uint32_t origin);
  /// Leaves a basket open that can take a cell of this size.
  void prepare(std::size_t cell_bytes);
  void open_basket(const char* name, const char* title);
  void move_to(std::uint32_t position);
  void put(std::string_view cell);

  TBranch& branch_;
  OutputFile& output_;
  ClassCatalog& catalog_;
  std::unique_ptr<TBasket> basket_;
  /// The cells' bytes in the open basket, without padding.
  std::size_t basket_bytes_ = 0;
  std::uint64_t cells_ = 0;
};

}  // namespace skimdex
