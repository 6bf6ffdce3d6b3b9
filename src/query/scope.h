// The files that a cut is about, by their labels.
#pragma once

#include "tag_index/snapshot.h"

namespace skimdex {

/// Whether `labels` has all of Cut::labels.
bool has_labels(const Labels& labels, const Labels& wanted);

class Scope {
 public:
  /// Throws if the cut is wrong.
  Scope(const Snapshot& snapshot, const Cut& cut);

  /// False if a file's labels alone keep all its events from passing.
  bool admits(const Labels& labels);
  /// The numbers of the files that it admits.
  std::vector<std::uint64_t> files();
  /// See Dataset::groups().
  std::vector<Labels> groups(const std::vector<std::string>& by);

 private:
  const Snapshot& snapshot_;
  Labels wanted_;
  Expr cut_;
  std::map<Labels, bool> verdicts_;
};

/// `cut`, for one of its groups.
Cut within(Cut cut, const Labels& group);

/// A name for files and ROOT objects, with the values in the order of `by`. Different groups get different names.
std::string group_name(const Labels& group, const std::vector<std::string>& by);

}  // namespace skimdex
