// The original files that a dataset's events come from, through any skims, and whether their sums of weights hold.
#pragma once

#include <set>

#include "tag_index/snapshot.h"

namespace skimdex::skim {

class OriginFinder {
 public:
  explicit OriginFinder(const tag_index::Snapshot& snapshot);

  /// Of a skim, its origins, with the labels that they have in this dataset. Of any other file, just itself.
  [[nodiscard]] std::vector<tag_index::Origin> origins_of(const tag_index::FileRecord& file) const;

 private:
  [[nodiscard]] std::optional<tag_index::WeightSum> weights_of(const tag_index::FileRecord& file) const;

  const tag_index::Profile& profile_;
  /// The digests of those that have a column such as `genWeight`.
  std::set<std::string> generated_schemas_;
};

/// One original file, however many skims name it.
struct DistinctOrigin {
  tag_index::Origin origin;
  /// Why its sum of weights does not hold for the events of those skims, as the end of a sentence about it; empty if it
  /// does.
  std::string doubt;
};

/// In the order of their first mention.
std::vector<DistinctOrigin> distinct_origins(const std::vector<tag_index::Origin>& mentions);

/// An address that can be shown to others: without the password or the signed query that a URL may have.
std::string public_address(const std::string& address);

}  // namespace skimdex::skim
