#pragma once

#include <set>

#include "execute/open_dataset.h"
#include "query/row_maker.h"
#include "query/selection.h"

namespace skimdex {

/// What one call of a reading verb has: workers, the cache, and the things to tell the user at its end.
class Query {
 public:
  Query(Dataset::State& state, const RunOptions& run);

  [[nodiscard]] const Snapshot& snapshot() const { return *state_.snapshot; }
  [[nodiscard]] const RunOptions& run() const { return run_; }
  [[nodiscard]] Dataset::State& state() const { return state_; }
  /// Null for a local dataset.
  [[nodiscard]] const Remote* remote() const { return state_.remote.get(); }
  WorkerPool& workers() { return workers_; }
  Cache& cache() { return cache_; }
  /// Compressed, by the selections that have been noted.
  [[nodiscard]] std::uint64_t bytes_read() const { return bytes_read_; }

  /// Call note() once it has run.
  Selection selection(const Cut& cut, EventRange window = kAllEvents);
  void note(const Selection& selection);
  /// These have a server evaluate the cut, if the dataset has one. `selection` is that of `cut`.
  void for_each(const Cut& cut, const MatchVisitor& visitor);
  void for_each(const Cut& cut, Selection& selection, const MatchVisitor& visitor);

  struct Found {
    EventSet events;
    std::vector<std::string> not_found;
  };
  /// With `gives_all_copies`, it tells of ids that have several places.
  Found find(const std::vector<std::string>& ids, bool gives_all_copies);

  /// Computes `columns` for the events that `feed` hands to its visitor, and returns their number.
  std::uint64_t emit_rows(const std::vector<RowColumn>& columns, const std::function<void(const MatchVisitor&)>& feed,
                          const RowVisitor& visitor);

  /// Throws if the columns need the files of a served dataset, which only its server can read.
  void require_readable(const std::vector<RowColumn>& columns) const;

  /// For verbs that keep versions apart, or tell of them themselves.
  void accept_versions() { minds_versions_ = false; }

  /// Saves what the cache has learnt, and gives the notices.
  void finish();

 private:
  Dataset::State& state_;
  const RunOptions& run_;
  WorkerPool workers_;
  Cache cache_;
  std::set<std::string> warnings_;
  std::set<std::string, std::less<>> told_by_server_;
  std::set<std::string> branches_read_;
  std::set<std::string> versions_;
  bool minds_versions_ = true;
  std::uint64_t bytes_read_ = 0;
};

}  // namespace skimdex
