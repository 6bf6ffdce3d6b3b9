#pragma once

#include "skimdex/cut.h"
#include "tag_index/conventions.h"
#include "tag_index/id_ranges.h"

namespace skimdex::query {

/// Parses a CMS golden JSON file or an ATLAS GoodRunsList. `name` appears in errors.
LumiMask parse_mask(std::string_view text, std::string_view name);

/// Sorts the mask, and merges ranges that touch or overlap.
LumiMask joined(LumiMask mask);

/// Returns the id fields of the run and the lumi block. Throws unless every event of the snapshot has them.
tag_index::IdFields lumi_fields(const tag_index::Snapshot& snapshot);

/// A cut's mask, as it applies to each of a snapshot's schemas.
class AppliedMask {
 public:
  /// `cut` must have a mask.
  AppliedMask(const Cut& cut, const tag_index::Snapshot& snapshot);

  /// Returns the lumi blocks that pass in files of this schema, or null if all events pass.
  [[nodiscard]] const tag_index::IdRanges* ranges_for(const tag_index::SchemaRow& schema) const;
  /// Returns a digest that is equal for masks that pass the same events of a file with the same labels.
  [[nodiscard]] std::string meaning() const;

 private:
  const tag_index::Snapshot& snapshot_;
  tag_index::IdRanges ranges_;
  /// Both are set if the mask exempts simulation. In files with no label or generator column, run 1 is simulation.
  std::optional<tag_index::GeneratorColumns> generator_columns_;
  std::optional<tag_index::IdRanges> with_run_one_;
};

/// Returns a warning if the mask removes a whole simulated sample in the cut's scope, or exempts what may be real data.
std::optional<std::string> simulation_warning(const Cut& cut, const tag_index::Snapshot& snapshot);

}  // namespace skimdex::query
