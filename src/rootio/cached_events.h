// Reads columns from the cached events that were sent with a task.
#pragma once

#include <unordered_map>

#include "cache/raw_chunk.h"
#include "rootio/basket_reader.h"
#include "tasks/messages.h"

namespace skimdex::rootio {

/// A ROOT file that exists only in memory.
class MemoryFile {
 public:
  MemoryFile(std::string_view bytes, const Heartbeat& heartbeat);

  SourceFile& file() { return file_; }

 private:
  Descriptor memory_;
  SourceFile file_;
};

/// While this object exists, raw entries come from `cached` where possible, and from the file's baskets otherwise.
class CachedBaskets {
 public:
  CachedBaskets(SourceFile& file, const std::string& tree, std::span<const tasks::CachedEvents> cached);
  CachedBaskets(const CachedBaskets&) = delete;
  CachedBaskets& operator=(const CachedBaskets&) = delete;
  ~CachedBaskets() { file_.set_basket_override(nullptr); }

 private:
  const Basket* find(const TBranch& branch, std::uint64_t entry);

  SourceFile& file_;
  std::unordered_map<const TBranch*, std::uint32_t> numbers_;
  std::vector<cache::IndexedChunk> chunks_;
  std::vector<cache::FrameRun> runs_;
  Basket basket_;
  Buffer<std::uint32_t> offsets_;
};

/// Opens the columns of a cached RNTuple chunk. They are addressed by the entry numbers of the source file.
std::unique_ptr<ColumnSource> open_cached_ntuple(const tasks::CachedEvents& cached, const std::string& tree,
                                                 const Heartbeat& heartbeat);

}  // namespace skimdex::rootio
