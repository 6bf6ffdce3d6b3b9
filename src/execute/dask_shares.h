// How a Dask executor divides a dataset among tasks.
#pragma once

#include "query/id_groups.h"

namespace skimdex::execute {

/// Divides ranges among tasks, in order, so that each of `workers` gets a few.
std::vector<std::span<const tag_index::RowRange>> divide_ranges(std::span<const tag_index::RowRange> ranges,
                                                                std::size_t workers);

/// Divides all ids among tasks, by the field in which the segments overlap least.
std::vector<query::IdSlice> divide_ids(const tag_index::Snapshot& snapshot, std::size_t workers);

}  // namespace skimdex::execute
