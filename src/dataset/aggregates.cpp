// The verbs that fill one sink.
#include "dataset/access.h"
#include "dataset/run_sink.h"

namespace skimdex {

std::uint64_t Dataset::count(const Cut& cut, const RunOptions& run) const { return count_by({}, cut, run)[0].value; }

ByGroup<std::uint64_t> Dataset::count_by(const std::vector<std::string>& by, const Cut& cut,
                                         const RunOptions& run) const {
  return dataset::results_of(*state_, aggregate::CountSink(), cut, by, run);
}

CutFlow Dataset::cutflow(const std::vector<std::string>& steps, const std::string& weight, const Cut& cut,
                         const RunOptions& run) const {
  return cutflow_by({}, steps, weight, cut, run)[0].value;
}

ByGroup<CutFlow> Dataset::cutflow_by(const std::vector<std::string>& by, const std::vector<std::string>& steps,
                                     const std::string& weight, const Cut& cut, const RunOptions& run) const {
  return dataset::results_of(*state_, aggregate::CutFlowSink{steps, weight}, cut, by, run);
}

Overlap Dataset::overlap(const std::vector<std::string>& cuts, const std::string& weight, const Cut& cut,
                         const RunOptions& run) const {
  return overlap_by({}, cuts, weight, cut, run)[0].value;
}

ByGroup<Overlap> Dataset::overlap_by(const std::vector<std::string>& by, const std::vector<std::string>& cuts,
                                     const std::string& weight, const Cut& cut, const RunOptions& run) const {
  aggregate::OverlapSink sink{{}, weight};
  std::vector<std::string> names;
  // Without texts, row_columns() would give the default columns.
  for (const query::RowColumn& column :
       cuts.empty() ? std::vector<query::RowColumn>() : query::row_columns(*state_->snapshot, cuts)) {
    names.push_back(column.name);
    sink.cuts.push_back(column.text);
  }
  ByGroup<Overlap> overlaps = dataset::results_of(*state_, sink, cut, by, run);
  for (auto& [labels, overlap] : overlaps) overlap.cuts = names;
  return overlaps;
}

std::optional<ValueRange> Dataset::range(const std::string& expression, const Cut& cut, const RunOptions& run) const {
  return range_by({}, expression, cut, run)[0].value;
}

ByGroup<std::optional<ValueRange>> Dataset::range_by(const std::vector<std::string>& by, const std::string& expression,
                                                     const Cut& cut, const RunOptions& run) const {
  return dataset::results_of(*state_, aggregate::RangeSink{expression}, cut, by, run);
}

Total Dataset::sum(const std::string& expression, const Cut& cut, const RunOptions& run) const {
  return sum_by({}, expression, cut, run)[0].value;
}

ByGroup<Total> Dataset::sum_by(const std::vector<std::string>& by, const std::string& expression, const Cut& cut,
                               const RunOptions& run) const {
  return dataset::results_of(*state_, aggregate::SumSink{expression}, cut, by, run);
}

LumiMask Dataset::lumi_blocks(const Cut& cut, const RunOptions& run) const {
  return dataset::results_of(state_->with_ids(run), aggregate::LumiSink(), cut, {}, run)[0].value;
}

}  // namespace skimdex
