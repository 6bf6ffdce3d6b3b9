#pragma once

#include "execute/calls.h"
#include "execute/query.h"

namespace skimdex {

/// All of Dataset::histograms() but the writing of a file.
HistogramCall::Answer fill_histograms(Query& query, const HistogramCall& call);

Extremes find_extremes(Query& query, const RangeCall& call);

}  // namespace skimdex
