#pragma once

#include "pipeline/id_filter.h"
#include "skimdex/run_options.h"

namespace skimdex::pipeline {

inline constexpr std::string_view kStreamIndexSuffix = ".ids";

struct FrameExtent {
  std::uint64_t position = 0;
  /// The size in bytes, including the frame's header.
  std::uint64_t size = 0;

  auto operator<=>(const FrameExtent&) const = default;
};

struct FoundFrames {
  /// The frames with the requested ids, in file order.
  std::vector<FrameExtent> frames;
  /// Records that could not be indexed, any of which may be a requested event.
  std::vector<records::RawRecord> faults;
};

/// Looks up ids in the index beside the stream file. It first creates the index, or extends it if the file has grown.
FoundFrames find_frames(const std::string& path, const IdFilter& id_filter, const RunOptions& run);

/// Returns the offset at which the last complete frame of a stream file ends.
std::uint64_t end_of_whole_frames(const std::string& path);

}  // namespace skimdex::pipeline
