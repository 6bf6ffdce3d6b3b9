#pragma once

#include "execute/dask_work.h"
#include "skim/parts_folder.h"
#include "skim/skim_plan.h"

namespace skimdex {
SKIMDEX_FIELDS_OF(SkimOptions, output, branches, force, unique, best, vary, format, compression, carry)
SKIMDEX_FIELDS_OF(SkimReport, events, events_from_cache, bytes_read, bytes_written, duplicates_dropped)
}  // namespace skimdex

namespace skimdex::skim {

/// Writes the parts that come from some of a skim's files. It is plain data, so a Dask worker can do it.
struct PartBatch {
  static constexpr execute::WorkKind kKind = execute::WorkKind::kParts;
  struct Answer {
    /// The names of all its parts, and how many of them existed already.
    std::vector<std::string> parts;
    std::uint64_t parts_found = 0;
    SkimReport total;
    SkimPlan::Findings findings;
    /// What a Dask worker would have told the user.
    std::vector<std::string> notices;

    SKIMDEX_FIELDS(parts, parts_found, total, findings, notices)
  };

  PartsJob job;
  std::uint64_t number = 0;
  query::DatasetShare share;
  /// The name of the only part. Without one, parts have at most `max_bytes`, or one file each if that is 0.
  std::string only_part;
  std::uint64_t max_bytes = 0;
  /// What the names of parts of limited size have before their numbers.
  std::string stem;
  Cut cut;
  SkimOptions options;
  SourceCensus census;
  SelectionRecord selection;
  /// The positions of the events that --unique drops.
  EntryRanges dropped;

  SKIMDEX_FIELDS(job, number, share, only_part, max_bytes, stem, cut, options, census, selection, dropped)

  [[nodiscard]] CarriedContents::Purpose purpose() const {
    return only_part.empty() && max_bytes == 0 ? CarriedContents::Purpose::kPartForEachFile
                                               : CarriedContents::Purpose::kSkim;
  }
};

/// Writes the parts of a batch that do not exist yet. `plan` has been made from its census and options.
PartBatch::Answer write_batch(const PartBatch& batch, SkimPlan& plan, execute::Executor& executor);
/// Does the same, and first makes the plan.
PartBatch::Answer write_batch(const PartBatch& batch, execute::Executor& executor);

}  // namespace skimdex::skim
