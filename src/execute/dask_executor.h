#pragma once

#include "execute/dask_queue.h"
#include "execute/dask_shares.h"
#include "execute/local_executor.h"

namespace skimdex::execute {

/// Runs plans on a Dask cluster. Each task gets a range of events, and does all that the plan asks with them. Only a
/// plan that needs nothing but the tags of one segment runs here.
class DaskExecutor final : public LocalExecutor {
 public:
  DaskExecutor(const OpenDataset& dataset, const RunOptions& options) : LocalExecutor(dataset, options, true) {}

  DaskExecutor* cluster() override { return this; }
  /// Returns whether the cluster's workers see a local folder, and can write to it.
  bool shares_folder(const std::filesystem::path& folder);
  using Executor::plan_for;

 private:
  void fill(const Plan& plan, SinkPass& pass) override;
  std::uint64_t list_passing(const Plan& plan, const std::vector<query::RowColumn>& columns,
                             const query::BatchVisitor& visitor) override;
  std::uint64_t find_duplicates(const Cut& cut, query::EventSet& copies) override;

  /// Returns the events that may pass the plan's cut. `others` are the further expressions that the plan needs.
  Candidates candidates_of(const Plan& plan, std::vector<const expr::Expr*> others);
  /// Lists the events of `shares` in order. What a task leaves of its share is divided among further tasks.
  void list_shares(const Plan& plan, const Candidates& candidates, std::span<const query::EventRange> shares,
                   const std::function<void(EncodedBatch&)>& take);
};

}  // namespace skimdex::execute
