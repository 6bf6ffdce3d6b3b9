#pragma once

#include "pipeline/id_choice.h"
#include "skimdex/run_options.h"

namespace skimdex {

inline constexpr std::string_view kStreamIndexSuffix = ".ids";

struct FramePlace {
  std::uint64_t position = 0;
  /// With its header.
  std::uint64_t size = 0;

  auto operator<=>(const FramePlace&) const = default;
};

struct FoundFrames {
  /// In the order of the file.
  std::vector<FramePlace> frames;
  /// Records that could not be indexed, and so may hide an event that is wanted.
  std::vector<RawRecord> faults;
};

/// Looks in the index beside the stream file, which it first makes, or extends by what the file has grown.
FoundFrames find_frames(const std::string& path, const IdChoice& choice, const RunOptions& run);

/// Where the last whole frame of a stream file ends.
std::uint64_t end_of_whole_frames(const std::string& path);

}  // namespace skimdex
