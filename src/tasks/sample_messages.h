#pragma once

#include "base/serial.h"

namespace skimdex::tasks {

enum class SampleKind : std::uint8_t { kTags, kDst, kHeavy, kWide };

/// Writes one file of generated events.
struct SampleTask {
  /// The absolute path of a scratch folder, and the name of the file to write in it.
  std::string folder;
  std::string name;
  SampleKind kind = SampleKind::kTags;
  std::uint64_t seed = 0;
  /// Files are numbered from 0.
  std::uint64_t file_number = 0;
  /// The file holds `events` of the sample's `total_events`, from `first_event` on.
  std::uint64_t first_event = 0;
  std::uint64_t events = 0;
  std::uint64_t total_events = 0;
  /// The compression in ROOT's notation: 100 times the algorithm, plus the level.
  std::uint32_t compression = 0;
  bool rntuple = false;

  SKIMDEX_FIELDS(folder, name, kind, seed, file_number, first_event, events, total_events, compression, rntuple)
};

struct SampleReply {
  std::uint64_t bytes_written = 0;

  SKIMDEX_FIELDS(bytes_written)
};

}  // namespace skimdex::tasks
