#pragma once

#include "execute/local_executor.h"

namespace skimdex {

/// Runs plans on a Dask cluster. Its workers read the files, as local workers would. Where a plan spans several
/// segments, they also scan the tags and fill the sinks.
class DaskExecutor final : public LocalExecutor {
 public:
  DaskExecutor(const OpenDataset& dataset, const RunOptions& options) : LocalExecutor(dataset, options, true) {}

 private:
  Selection select(const Cut& cut, EventRange window) override;
  void fill(const Plan& plan, SinkPass& pass) override;
  std::uint64_t find_duplicates(const Cut& cut, EventSet& copies) override;

  void scan(const Cut& cut, const std::vector<RowRange>& ranges, const Selection::ScanVisitor& visitor);
};

}  // namespace skimdex
