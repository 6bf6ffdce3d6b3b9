#pragma once

#include "rootio/basket_reader.h"
#include "rootio/page_reader.h"
#include "tasks/skim_messages.h"

namespace skimdex::rootio {

/// Returns how many entries a branch stores. A branch that only groups the members of an object stores none, although
/// fast cloning and `hadd` give it the tree's number of entries.
std::uint64_t stored_entries(TBranch& branch);

/// Throws ErrorCode::kUnsupported if no faithful copy of the branch's entries is possible.
void require_copyable(SourceFile& file, TBranch& branch);

/// Returns the entry range of the cluster that holds `entry`.
EntryRange cluster_of(TTree& tree, std::uint64_t entry);

/// Returns what the streamer fields of an RNTuple need to be read, as RawChunk::classes has it.
std::string encode_streamer_types(const ROOT::RNTupleDescriptor& ntuple);

/// Copies the raw entries of chosen events out of a source, without needing dictionaries.
class ChunkReader {
 public:
  using ChunkVisitor = std::function<void(const cache::RawChunk&)>;

  ChunkReader(const SourceRef& source, const Heartbeat& heartbeat) : file_(source, heartbeat), baskets_(file_) {}

  /// Gives the entries in order, in chunks that fit in memory.
  void read(const tasks::TreeRequest& request, const ChunkVisitor& on_chunk);
  /// Sets the classes and processes of a chunk of a TTree, if one of these branches holds objects.
  void describe_objects(std::span<TBranch* const> branches, cache::RawChunk& chunk);
  cache::RawColumn read_branch(TBranch& branch, const EntryRanges& entries);

  SourceFile& file() { return file_; }
  BasketReader& baskets() { return baskets_; }
  /// The result is valid until it is asked for another RNTuple.
  PageReader& pages(const std::string& path);
  /// Returns the compressed bytes that have been read.
  [[nodiscard]] std::uint64_t bytes_read() const;

 private:
  void read_tree(const tasks::TreeRequest& request, const ChunkVisitor& on_chunk);
  void read_ntuple(const tasks::TreeRequest& request, const ChunkVisitor& on_chunk);

  SourceFile file_;
  BasketReader baskets_;
  std::optional<PageReader> pages_;
  std::string path_of_pages_;
  std::uint64_t earlier_page_bytes_ = 0;
};

}  // namespace skimdex::rootio
