#pragma once

#include "cache/cache.h"
#include "dataset/matches.h"
#include "index/scanner.h"
#include "skimdex/description.h"
#include "tasks/task_queue.h"

namespace skimdex {

/// Throws if an expression of the text `source` overflowed.
void require_no_overflow(const Findings& findings, std::string_view source);

/// One run of a cut over a snapshot: the tags first, on threads, and then the files, in workers.
class Selection {
 public:
  /// Throws if the cut is wrong. `cut` must outlive this object.
  Selection(const Snapshot& snapshot, std::string_view cut, WorkerPool& workers, Cache* cache = nullptr);

  std::uint64_t count();
  /// In dataset order, on this thread.
  void for_each(const MatchVisitor& visitor);
  Explanation explain();

  /// After a run: the branches that it read from files.
  [[nodiscard]] std::vector<std::string> branches_read() const {
    return did_read_ ? branches() : std::vector<std::string>();
  }
  [[nodiscard]] std::uint64_t bytes_read() const { return bytes_read_; }
  /// After a run: warns of what is probably a mistake in the cut.
  void notify_findings() const;

 private:
  [[nodiscard]] const Plan& plan_of(const Extent& extent) const { return plans_[extent.schema]; }
  [[nodiscard]] std::vector<std::string> branches() const;
  /// The extents that may hold a match, among those whose plans read files or those whose plans do not.
  [[nodiscard]] std::vector<Stretch> open_extents(std::optional<bool> reading_files) const;
  void note(const Findings& findings);

  std::uint64_t count_on_tags(const std::vector<Stretch>& extents);
  void scan_tags(const std::vector<Stretch>& extents, const MatchVisitor& visitor);
  void scan_all(const std::vector<Stretch>& extents, const MatchVisitor& visitor);

  const Snapshot& snapshot_;
  std::string_view cut_;
  WorkerPool& workers_;
  Cache* cache_;
  const RunOptions& run_;
  Expr bound_;
  /// By schema.
  std::vector<Plan> plans_;
  Findings findings_;
  bool did_read_ = false;
  std::uint64_t bytes_read_ = 0;
};

}  // namespace skimdex
