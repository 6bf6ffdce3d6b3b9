// The files that a cut is about, by their labels.
#pragma once

#include "tag_index/snapshot.h"

namespace skimdex::query {

/// Whether `labels` has all of Cut::labels.
bool has_labels(const Labels& labels, const Labels& wanted);

class Scope {
 public:
  /// Throws if the cut is wrong.
  Scope(const tag_index::Snapshot& snapshot, const Cut& cut);

  /// False if a file's labels alone keep all its events from passing.
  bool admits(const Labels& labels);
  /// The numbers of the files that it admits.
  std::vector<std::uint64_t> files();

 private:
  const tag_index::Snapshot& snapshot_;
  Labels wanted_;
  expr::Expr cut_;
  std::map<Labels, bool> verdicts_;
};

/// The groups that the labels `by` divide a cut's files into. With no labels there is one group, of all files.
class Grouping {
 public:
  Grouping(const tag_index::Snapshot& snapshot, const Cut& cut, const std::vector<std::string>& by);

  /// The labels of each group, as Dataset::groups() gives them.
  [[nodiscard]] const std::vector<Labels>& groups() const { return groups_; }
  /// The group of a schema in which events can pass the cut.
  [[nodiscard]] std::uint32_t group_of(std::uint32_t schema) const {
    return of_schema_.empty() ? 0 : of_schema_[schema];
  }

 private:
  std::vector<Labels> groups_;
  std::vector<std::uint32_t> of_schema_;
};

/// Returns `cut`, kept to one of its groups.
Cut within(Cut cut, const Labels& group);

/// A name for files and ROOT objects, with the values in the order of `by`. Different groups get different names.
std::string group_name(const Labels& group, const std::vector<std::string>& by);

}  // namespace skimdex::query
