#pragma once

#include "skimdex/cut.h"
#include "tag_index/conventions.h"
#include "tag_index/id_ranges.h"

namespace skimdex::query {

/// Golden JSON or a GoodRunsList. `name` is for errors.
LumiMask parse_mask(std::string_view text, std::string_view name);

/// Sorted, with ranges that meet joined.
LumiMask joined(LumiMask mask);

/// The run and the lumi block. Throws unless every event of the snapshot has them.
tag_index::IdFields lumi_fields(const tag_index::Snapshot& snapshot);

/// A cut's mask, as it applies to each of a snapshot's schemas.
class AppliedMask {
 public:
  /// The cut has a mask.
  AppliedMask(const Cut& cut, const tag_index::Snapshot& snapshot);

  /// Null where all events pass.
  [[nodiscard]] const tag_index::IdRanges* ranges_for(const tag_index::SchemaRow& schema) const;
  /// Equal for masks that pass the same events of a file with the same labels.
  [[nodiscard]] std::string meaning() const;

 private:
  const tag_index::Snapshot& snapshot_;
  tag_index::IdRanges ranges_;
  /// These two are set where simulation is spared. In files that neither a label nor such a column tells of, run 1 is.
  std::optional<tag_index::GeneratorColumns> generator_columns_;
  std::optional<tag_index::IdRanges> with_run_one_;
};

/// If the cut's mask leaves nothing of a simulated sample that the cut is about, or spares what may be real data.
std::optional<std::string> simulation_warning(const Cut& cut, const tag_index::Snapshot& snapshot);

}  // namespace skimdex::query
