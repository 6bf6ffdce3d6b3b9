#pragma once

#include "cache/cache.h"
#include "execute/open_dataset.h"
#include "execute/plan.h"
#include "output/table_filler.h"
#include "query/event_set.h"
#include "skimdex/dataset.h"

namespace skimdex::execute {

class DaskExecutor;

/// The events that pass a cut, or those of a set.
using EventChoice = std::variant<Cut, const query::EventSet*>;

/// Runs the plans of one verb where the dataset's tags and files are: here, on a server, or on a Dask cluster. It also
/// holds the verb's workers and cache. Not thread-safe.
class Executor {
 public:
  /// Chooses the executor that suits the dataset and the options, which must outlive it.
  static std::unique_ptr<Executor> of(const OpenDataset& dataset, const RunOptions& options);
  virtual ~Executor() = default;

  /// `visitor` gets the batches of the plan's listing, on this thread. If that has columns and no events, it gets one
  /// empty batch.
  PlanResult run(Plan plan, const query::BatchVisitor& visitor = {});
  virtual Explanation explain(const Cut& cut) = 0;
  virtual std::vector<SkippedFile> check(CheckDepth depth) = 0;
  /// Saves what the cache has learnt, and gives the notices of all plans that have run.
  virtual void finish() { cache_.flush(); }

  // These are short forms of plans with a listing.
  void for_each_match(const Cut& cut, const query::MatchVisitor& visitor);
  /// Whom rows are for. Only a user is warned of changed files.
  enum class Reader : std::uint8_t { kVerb, kUser };
  /// The batches have their places.
  void for_each_row(const EventChoice& events, const std::vector<std::string>& columns,
                    const query::BatchVisitor& visitor, Reader reader = Reader::kVerb);
  /// Gives the columns of `table` in batches of some megabytes, none of them empty.
  void for_each_batch(const EventChoice& events, const output::TableLayout& table,
                      const std::function<void(TypedBatch&&)>& visitor);

  /// Throws if the cut, its mask or its shard is wrong, and runs nothing.
  void require_valid(const Cut& cut);
  /// Has the cuts of later plans see only these events.
  void restrict_to(query::EventRange events) { events_ = events; }
  /// For verbs that keep versions apart, or warn of them themselves.
  void accept_versions() { warns_of_versions_ = false; }
  /// The compressed bytes that cuts have read from files on this machine's behalf.
  [[nodiscard]] virtual std::uint64_t bytes_read() const { return 0; }

  /// Returns the executor if its workers are on other machines, and can do work of the verb's own. Else it is null.
  virtual DaskExecutor* cluster() { return nullptr; }

  [[nodiscard]] const OpenDataset& dataset() const { return dataset_; }
  [[nodiscard]] const tag_index::Snapshot& snapshot() const { return *dataset_.snapshot; }
  [[nodiscard]] const RunOptions& options() const { return options_; }
  tasks::WorkerPool& workers() { return workers_; }
  cache::Cache& cache() { return cache_; }

 protected:
  /// The workers are those of RunOptions::scheduler only if `uses_cluster`.
  Executor(const OpenDataset& dataset, const RunOptions& options, bool uses_cluster);

  /// Returns a plan for `cut` with the definitions and the dialect that the dataset was opened with.
  [[nodiscard]] Plan plan_for(const Cut& cut) const;

 private:
  virtual PlanResult execute(const Plan& plan, const query::BatchVisitor& visitor) = 0;
  /// Runs `listing` on the events, in as many plans as they need.
  void list_events(const EventChoice& events, Listing listing, const query::BatchVisitor& visitor);

  const OpenDataset dataset_;
  const RunOptions& options_;
  tasks::WorkerPool workers_;
  cache::Cache cache_;
  query::EventRange events_ = query::kAllEvents;
  bool warns_of_versions_ = true;
};

}  // namespace skimdex::execute
