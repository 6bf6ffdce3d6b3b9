#pragma once

#include <deque>

#include "cache/cache.h"
#include "execute/executor.h"
#include "skim/output_trees.h"
#include "skim/transfer.h"
#include "tasks/task_queue.h"

namespace skimdex::skim {

/// Brings events into a scratch folder: from the cache if possible, and otherwise from the sources or their server.
class EventFetcher {
 public:
  struct FetchRequest {
    tasks::TreeRequest request;
    std::uint32_t output_tree = 0;
    /// Whether the entries are left for the writer to read, and so pass neither a chunk nor the cache.
    bool stays_in_source = false;
  };
  using PartVisitor = std::function<void(const tasks::SkimPart&)>;

  /// If `output` is given, events from a server are kept in a journal beside it until complete() is called.
  EventFetcher(execute::Executor& executor, const std::filesystem::path& scratch, const std::string& output = {});

  /// `on_part` gets one part for each request, in order across all calls. `source` must outlive finish().
  void fetch(const SkimSource& source, std::vector<FetchRequest> fetch_requests, PartVisitor on_part);
  void finish();
  void complete();

  [[nodiscard]] bool is_from_cache(const cache::Frame& frame) const {
    return frame.slice.path == cached_.path() || (shared_ && frame.slice.path == shared_path_);
  }
  /// Returns the compressed bytes that were read from the sources or their server.
  [[nodiscard]] std::uint64_t bytes_read() const { return bytes_read_; }

 private:
  struct PendingFetch {
    std::vector<tasks::SkimPart> parts;
    PartVisitor on_part;
    std::size_t open_tasks = 0;
  };

  [[nodiscard]] std::uint32_t task_count_for(const SkimSource& source, const tasks::TreeRequest& request) const;
  /// `places` has the index of each request's part in `pending.parts`.
  void submit(const SkimSource& source, PendingFetch& pending, std::vector<tasks::TreeRequest> requests,
              std::vector<std::size_t> places);
  void deliver();
  /// Puts a chunk of the cache where workers can read it.
  Slice stage_chunk(const std::string& chunk);

  tasks::WorkerPool& workers_;
  cache::Cache& cache_;
  execute::Resources& resources_;
  std::filesystem::path scratch_;
  ScratchFile cached_;
  std::shared_ptr<cache::SharedChunks::File> shared_;
  std::string shared_path_;
  std::deque<PendingFetch> pending_;
  std::uint64_t batches_ = 0;
  std::uint64_t bytes_read_ = 0;
  std::uint64_t bytes_at_next_flush_ = UINT64_MAX;
  tasks::TaskQueue queue_;
  std::optional<Transfer> transfer_;
};

}  // namespace skimdex::skim
