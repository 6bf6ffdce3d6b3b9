#pragma once

#include <span>

#include "base/buffer.h"
#include "skimdex/run_options.h"

namespace skimdex::seismic {

/// Samples that start at `offset` on a grid which all share.
struct PlacedSamples {
  std::size_t offset = 0;
  Buffer<float> samples;
};

struct SamplePair {
  std::uint32_t a = 0;
  std::uint32_t b = 0;
};

/// Gets a pair's number and its sums of a[n] × b[n + k], for k from -max_lag to max_lag. Called on all threads at once.
using SequenceVisitor = std::function<void(std::size_t pair, std::span<const float> sequence)>;

/// Sums directly, or by FFTs of blocks, whichever should be faster.
void correlate(const std::vector<PlacedSamples>& traces, const std::vector<SamplePair>& pairs, std::size_t max_lag,
               const SequenceVisitor& visitor, const RunOptions& run);

}  // namespace skimdex::seismic
