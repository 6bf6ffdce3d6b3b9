#pragma once

#include <unordered_map>

#include "cache/raw_chunk.h"
#include "rootio/basket_reader.h"
#include "tasks/messages.h"

namespace skimdex::rootio {

/// The cached events that were sent with a task. While this object exists, the raw entries of their tree come from them
/// where possible, and from the file otherwise.
class CachedEvents {
 public:
  CachedEvents(SourceFile& file, const std::string& tree, std::span<const tasks::CachedEvents> cached);
  CachedEvents(const CachedEvents&) = delete;
  CachedEvents& operator=(const CachedEvents&) = delete;
  ~CachedEvents() { file_.set_cached_events(nullptr); }

  /// Returns a basket of a TTree that holds the entry and is valid until the next call, or null if none is cached.
  const Basket* basket_of(const TBranch& branch, std::uint64_t entry);

  using StreamReader = std::function<std::vector<cache::RawColumn>(const EntryRanges&)>;
  /// Returns some streams of an RNTuple. `read` gives them for the entries that are not cached.
  std::vector<cache::RawColumn> columns(const cache::BranchNumbers& streams, const EntryRanges& entries,
                                        const StreamReader& read);

 private:
  SourceFile& file_;
  std::unordered_map<const TBranch*, std::uint32_t> numbers_;
  std::vector<cache::IndexedChunk> chunks_;
  /// The entries to take from each chunk, and all of them in order.
  std::vector<cache::Frame> frames_;
  std::vector<cache::FrameRun> runs_;
  Basket basket_;
  Buffer<std::uint32_t> offsets_;
};

}  // namespace skimdex::rootio
