// How a Dask executor divides a dataset among tasks.
#pragma once

#include "query/id_groups.h"

namespace skimdex {

/// Divides ranges among tasks, in order, so that each of `workers` gets a few.
std::vector<std::span<const RowRange>> divide_ranges(std::span<const RowRange> ranges, std::size_t workers);

/// Divides all ids among tasks, by the field in which the segments overlap least.
std::vector<IdSlice> divide_ids(const Snapshot& snapshot, std::size_t workers);

}  // namespace skimdex
