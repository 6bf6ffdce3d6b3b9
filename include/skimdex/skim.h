#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "skimdex/cut.h"

namespace skimdex {

struct SkimOptions {
  /// The ROOT file to write.
  std::string output;
  /// Globs of the branches to keep; an empty list keeps all. Counters and ids are kept too. `!glob` excludes branches,
  /// and the last glob that matches decides. The name of a definition or a label adds it as a branch.
  std::vector<std::string> branches;
  /// Whether an existing output may be replaced.
  bool force = false;
  /// Keeps only the first of the selected events that share an id. If the id columns were guessed, events that differ
  /// in any column are all kept.
  bool unique = false;
  /// With `unique`, keeps the event with the least value of this expression in place of the first.
  std::string best;
  /// Keeps the events that pass the cut under any variation of OpenOptions::analysis, too.
  bool vary = false;
  /// "ttree" or "rntuple". If it is empty, the events are written as the sources have them.
  std::string format;
  /// Such as "zstd:5"; docs/outputs.md lists them. If it is empty, the output is compressed as the first source is.
  std::string compression;
  /// Globs of the files' other trees and objects to carry whatever their size. `!glob` leaves some out, and the last
  /// glob that matches decides.
  std::vector<std::string> carry;
};

struct SaveOptions {
  /// Its ending, .parquet, .arrow or .root, chooses the kind of file.
  std::string output;
  bool force = false;
  /// These two are as in SkimOptions. A ROOT file has a TTree by default.
  std::string format;
  std::string compression;
};

struct SplitOptions {
  /// The maximum size of a part. 0 gives one part for each source.
  std::uint64_t most_bytes = 0;
  /// Splits by labels instead of by size, with one part for each combination of their values.
  std::vector<std::string> labels;
};

struct NamedCut {
  /// The name may contain letters, digits, `_`, `-` and `.`.
  std::string name;
  Cut cut;
};

struct WarmOptions {
  /// See SkimOptions::branches.
  std::vector<std::string> branches;
  /// Keep the events until the cache is cleared.
  bool pin = false;
};

struct SkimReport {
  std::uint64_t events = 0;
  std::uint64_t events_from_cache = 0;
  /// Compressed bytes of events read from the sources, for the cut and for the copy. Outputs of one pass share them.
  /// For a served dataset, this is the bytes of events received.
  std::uint64_t bytes_read = 0;
  /// The size of the output.
  std::uint64_t bytes_written = 0;
  /// The number of events that SkimOptions::unique dropped.
  std::uint64_t duplicates_dropped = 0;
};

struct SplitReport {
  /// The paths of the parts, in dataset order.
  std::vector<std::string> parts;
  /// How many parts an earlier call had finished. They count only in `total.events` and `total.bytes_written`.
  std::uint64_t parts_found = 0;
  SkimReport total;
};

struct WarmReport {
  SkimReport fetched;
  /// This is false if the cache had no room for some of the events.
  bool is_complete = true;
};

}  // namespace skimdex
