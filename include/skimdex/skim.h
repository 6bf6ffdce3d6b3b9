#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "skimdex/cut.h"

namespace skimdex {

struct SkimOptions {
  /// The ROOT file to write.
  std::string output;
  /// Globs of the branches to keep; none keeps all. Counters and ids come along. `!glob` leaves branches out, and the
  /// last glob that matches decides.
  std::vector<std::string> branches;
  /// Whether an existing output may be replaced.
  bool force = false;
  /// Of the chosen events that share an id, keep only the first. Where the ids were guessed, events that differ in some
  /// column all stay.
  bool unique = false;
};

struct SplitOptions {
  /// No part is larger. 0 gives one part for each source.
  std::uint64_t most_bytes = 0;
  /// In place of a size: one part for each group of these labels.
  std::vector<std::string> labels;
};

struct NamedCut {
  /// Letters, digits, `_`, `-` and `.`.
  std::string name;
  Cut cut;
};

struct WarmOptions {
  /// As in SkimOptions.
  std::vector<std::string> branches;
  /// Keep the events until the cache is cleared.
  bool pin = false;
};

struct SkimReport {
  std::uint64_t events = 0;
  std::uint64_t events_from_cache = 0;
  /// Compressed bytes of events read from the sources, for the cut and for the copy. Outputs of one pass share them.
  /// Of a served dataset, the bytes of events received.
  std::uint64_t bytes_read = 0;
  /// The size of the output.
  std::uint64_t bytes_written = 0;
  /// By SkimOptions::unique.
  std::uint64_t duplicates_dropped = 0;
};

struct SplitReport {
  /// Their paths, in dataset order.
  std::vector<std::string> parts;
  /// Those that an earlier call had finished. They count only in `total.events` and `total.bytes_written`.
  std::uint64_t parts_found = 0;
  SkimReport total;
};

struct WarmReport {
  SkimReport fetched;
  /// False if the cache had no room for some of them.
  bool is_complete = true;
};

}  // namespace skimdex
