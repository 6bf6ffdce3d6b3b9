#pragma once

#include "index/id_ranges.h"
#include "skimdex/cut.h"

namespace skimdex {

/// Golden JSON or a GoodRunsList. `name` is for errors.
LumiMask parse_mask(std::string_view text, std::string_view name);

/// Sorted, with ranges that meet joined.
LumiMask joined(LumiMask mask);

/// The run and the lumi block. Throws unless every event of the snapshot has them.
IdFields lumi_fields(const Snapshot& snapshot);

IdRanges ranges_of(const LumiMask& mask, const Snapshot& snapshot);

}  // namespace skimdex
