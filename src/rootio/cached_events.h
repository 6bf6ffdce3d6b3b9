// Reading columns from events that the cache has sent along.
#pragma once

#include <unordered_map>

#include "cache/cells.h"
#include "rootio/basket_reader.h"
#include "tasks/messages.h"

namespace skimdex {

/// A ROOT file that exists only in memory.
class MemoryFile {
 public:
  MemoryFile(std::string_view bytes, const Heartbeat& heartbeat);

  SourceFile& file() { return file_; }

 private:
  Descriptor memory_;
  SourceFile file_;
};

/// While it lives, the file's baskets are read only for the cells that `cached` lacks.
class CachedBaskets {
 public:
  CachedBaskets(SourceFile& file, const std::string& tree, std::span<const CachedEvents> cached);
  CachedBaskets(const CachedBaskets&) = delete;
  CachedBaskets& operator=(const CachedBaskets&) = delete;
  ~CachedBaskets() { file_.stand_in_for_baskets(nullptr); }

 private:
  const Basket* find(const TBranch& branch, std::uint64_t entry);

  SourceFile& file_;
  std::unordered_map<const TBranch*, std::uint32_t> numbers_;
  std::vector<OpenChunk> chunks_;
  std::vector<FrameRun> runs_;
  Basket basket_;
  Buffer<std::uint32_t> offsets_;
};

/// The columns of an RNTuple's chunk, under the entry numbers of its source.
std::unique_ptr<ColumnSource> open_cached_ntuple(const CachedEvents& cached, const std::string& tree,
                                                 const Heartbeat& heartbeat);

}  // namespace skimdex
