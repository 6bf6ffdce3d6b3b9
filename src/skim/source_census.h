// The form of a skim's outputs depends on all its sources. Most sources are alike, so a few of them can stand for all.
#pragma once

#include "skim/skim_sources.h"

namespace skimdex::skim {

/// Sources that have the same trees, objects and labels.
struct SourceKind {
  SkimSource first;
  std::uint64_t files = 0;
  std::uint64_t file_bytes = 0;
  /// The sums of their ContentNotes::size_bytes.
  std::map<std::string, std::uint64_t> content_bytes;

  SKIMDEX_FIELDS(first, files, file_bytes, content_bytes)
};

/// All that planning a skim needs to know of its sources. Its size does not depend on how many files are of one kind.
struct SourceCensus {
  /// `sources` ascend by number, and have been through mark_repeats().
  static SourceCensus of(const tag_index::Snapshot& snapshot, const std::vector<SkimSource>& sources);
  /// Counts the files in the scope of a cut, and holds no more of them at once than it must.
  static SourceCensus of(const tag_index::Snapshot& snapshot, const Cut& cut);

  /// Returns those of the counted sources that a share touches. `cut` is the one that they were counted for.
  [[nodiscard]] std::vector<SkimSource> sources_in(const query::DatasetShare& share,
                                                   const tag_index::Snapshot& snapshot, const Cut& cut) const;

  /// They ascend by their first files.
  std::vector<SourceKind> kinds;
  /// The SkimSource::repeats of the files that repeat any, by number.
  std::map<std::uint64_t, SkimSource::Repeats> repeats;

  SKIMDEX_FIELDS(kinds, repeats)
};

}  // namespace skimdex::skim
