#pragma once

#include <span>

#include "base/buffer.h"
#include "skimdex/run_options.h"

namespace skimdex::seismic {

/// Samples that start at `offset` on a time grid that all traces share.
struct PlacedSamples {
  std::size_t offset = 0;
  Buffer<float> samples;
};

struct TracePair {
  std::uint32_t a = 0;
  std::uint32_t b = 0;
};

/// Receives a pair's index and its sums of a[n] × b[n + k], for k from -max_lag to max_lag. It must be thread-safe.
using SequenceVisitor = std::function<void(std::size_t pair, std::span<const float> sequence)>;

/// Cross-correlates each pair, by direct sums or by block FFTs, whichever is estimated to be faster.
void correlate(const std::vector<PlacedSamples>& traces, const std::vector<TracePair>& pairs, std::size_t max_lag,
               const SequenceVisitor& visitor, const RunOptions& run);

}  // namespace skimdex::seismic
