// The original files that a dataset's events come from, through any skims, and whether their sums of weights hold.
#pragma once

#include <set>

#include "tag_index/snapshot.h"

namespace skimdex {

class OriginFinder {
 public:
  explicit OriginFinder(const Snapshot& snapshot);

  /// Of a skim, its origins, with the labels that they have in this dataset. Of any other file, just itself.
  [[nodiscard]] std::vector<Origin> origins_of(const FileRecord& file) const;

 private:
  [[nodiscard]] std::optional<WeightSum> weights_of(const FileRecord& file) const;

  const Profile& profile_;
  /// The digests of those that have a column such as `genWeight`.
  std::set<std::string> generated_schemas_;
};

/// One original file, however many skims name it.
struct DistinctOrigin {
  Origin origin;
  /// Why its sum of weights does not hold for the events of those skims, as the end of a sentence about it; empty if it
  /// does.
  std::string doubt;
};

/// In the order of their first mention.
std::vector<DistinctOrigin> distinct_origins(const std::vector<Origin>& mentions);

/// An address that can be shown to others: without the password or the signed query that a URL may have.
std::string public_address(const std::string& address);

}  // namespace skimdex
