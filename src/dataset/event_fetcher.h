#pragma once

#include <deque>

#include "cache/cache.h"
#include "dataset/output_trees.h"
#include "tasks/task_queue.h"

namespace skimdex {

/// Brings events into a scratch folder: from the cache, and what that lacks from the sources.
class EventFetcher {
 public:
  struct Wish {
    TreeRequest request;
    std::uint32_t output_tree = 0;
    /// For an RNTuple: false if only some fields are wanted, since it is cached with all or not at all.
    bool may_pack = true;
  };
  using PartVisitor = std::function<void(const SkimPart&)>;

  EventFetcher(WorkerPool& workers, Cache& cache, const std::filesystem::path& scratch);

  /// `on_part` gets a part for each wish, in the order of all wishes. `source` must outlive finish().
  void fetch(const SkimSource& source, std::vector<Wish> wishes, PartVisitor on_part);
  void finish();

  [[nodiscard]] bool is_from_cache(const Frame& frame) const { return frame.slice.path == cached_.path(); }
  /// Compressed, from the sources.
  [[nodiscard]] std::uint64_t bytes_read() const { return bytes_read_; }

 private:
  struct Order {
    std::vector<SkimPart> parts;
    PartVisitor on_part;
    std::size_t open_tasks = 0;
  };

  [[nodiscard]] std::uint32_t shares_of(const SkimSource& source, const TreeRequest& request) const;
  bool is_worth_packing(const SkimSource& source, const TreeRequest& request);
  /// `places` are those of the requests' parts.
  void submit(const SkimSource& source, Order& order, std::vector<TreeRequest> requests,
              std::vector<std::size_t> places);
  void deliver();

  WorkerPool& workers_;
  Cache& cache_;
  std::filesystem::path scratch_;
  ScratchFile cached_;
  std::deque<Order> orders_;
  std::uint64_t batches_ = 0;
  std::uint64_t bytes_read_ = 0;
  double packed_bytes_ = 0;
  TaskQueue queue_;
};

}  // namespace skimdex
