#pragma once

#include "execute/local_executor.h"

namespace skimdex::execute {

/// Runs plans on a Dask cluster. Its workers read the files, as local workers would. Where a plan spans several
/// segments, they also scan the tags and fill the sinks.
class DaskExecutor final : public LocalExecutor {
 public:
  DaskExecutor(const OpenDataset& dataset, const RunOptions& options) : LocalExecutor(dataset, options, true) {}

 private:
  query::Selection select(const Cut& cut, query::EventRange window) override;
  void fill(const Plan& plan, SinkPass& pass) override;
  std::uint64_t find_duplicates(const Cut& cut, query::EventSet& copies) override;

  void scan(const Cut& cut, const std::vector<tag_index::RowRange>& ranges,
            const query::Selection::ScanVisitor& visitor);
};

}  // namespace skimdex::execute
