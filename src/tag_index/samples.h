// The samples of a dataset, and their sums of weights.
#pragma once

#include "tag_index/snapshot.h"

namespace skimdex::tag_index {

/// Reads the record of every file. The result is sorted by sample, kind and version. Snapshot::samples() keeps it.
std::vector<SampleDescription> samples_in(const Snapshot& snapshot);

/// Returns the value of an Op::kSumOfWeights for the files that have `labels`. If that is not known, it returns the
/// leaf, with the error for a result that depends on it.
expr::Expr sum_of_weights_for(const Labels& labels, const Snapshot& snapshot, expr::Expr leaf);

}  // namespace skimdex::tag_index
