// The original files that a dataset's events come from, through any skims, and whether their sums of weights hold.
#pragma once

#include <set>

#include "tag_index/snapshot.h"

namespace skimdex::tag_index {

class OriginFinder {
 public:
  explicit OriginFinder(const Snapshot& snapshot);

  /// Returns a skim's origins, with the labels that they have in this dataset. Any other file is its own origin.
  [[nodiscard]] std::vector<Origin> origins_of(const FileRecord& file) const;

 private:
  [[nodiscard]] std::optional<WeightSum> weights_of(const FileRecord& file) const;

  const Profile& profile_;
  /// The digests of the schemas that have a generator column, such as `genWeight`.
  std::set<std::string> generated_schemas_;
};

/// One original file, however many skims name it.
struct DistinctOrigin {
  Origin origin;
  /// Why the file's sum of weights is not valid for those skims, as the end of a sentence. It is empty if valid.
  std::string doubt;
};

/// Merges the mentions of each original file, and keeps the order of first mention.
std::vector<DistinctOrigin> distinct_origins(const std::vector<Origin>& mentions);

/// Returns the address without the password or signed query that a URL may have, so that it can be shown to others.
std::string public_address(const std::string& address);

}  // namespace skimdex::tag_index
