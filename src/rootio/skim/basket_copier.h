#pragma once

#include "rootio/skim/branch_writer.h"
#include "rootio/skim/chunk_reader.h"

namespace skimdex::rootio {

/// Copies long runs of entries from a TTree. A basket that lies wholly in a run stays compressed, if the output would
/// compress it alike. It is inflated only to check it, where the dataset has no checksums of the source.
class BasketCopier {
 public:
  /// Each of `branches` has the form of its writer's branch, and either all of the tree's entries or none.
  BasketCopier(ChunkReader& source, TTree& tree, std::span<TBranch* const> branches,
               std::span<BranchWriter* const> writers);
  BasketCopier(const BasketCopier&) = delete;
  BasketCopier& operator=(const BasketCopier&) = delete;
  ~BasketCopier();

  /// Calls `on_cluster` with the number of entries whenever all branches have got a cluster of the source.
  void copy(EntryRange run, const std::function<void(std::uint64_t entries)>& on_cluster);
  /// Returns the size of the baskets that were not inflated.
  [[nodiscard]] std::uint64_t bytes_copied() const { return bytes_copied_; }

 private:
  [[nodiscard]] bool stores_alike(TBranch& branch, const TBranch& target) const;
  /// Copies entries from `next` on, up to the end of their basket at most, and returns the entry after them.
  std::uint64_t copy_basket(TBranch& branch, BranchWriter& writer, std::uint64_t next, std::uint64_t end);

  ChunkReader& source_;
  TTree& tree_;
  std::span<TBranch* const> branches_;
  std::span<BranchWriter* const> writers_;
  std::unique_ptr<TBasket> basket_;
  std::uint64_t bytes_copied_ = 0;
};

}  // namespace skimdex::rootio
