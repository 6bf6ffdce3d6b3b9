// Finds and groups the files that a cut applies to, by their labels.
#pragma once

#include "tag_index/snapshot.h"

namespace skimdex::query {

/// Returns whether `labels` has every value in `wanted`, which is a Cut::labels.
bool has_labels(const Labels& labels, const Labels& wanted);

class Scope {
 public:
  /// Throws if the cut is wrong.
  Scope(const tag_index::Snapshot& snapshot, const Cut& cut);

  /// Returns false if a file's labels alone keep all its events from passing.
  bool admits(const Labels& labels);
  /// Visits those of the files `numbers` that admits() accepts.
  void for_each_file(const tag_index::Snapshot::FileVisitor& visitor, EntryRange numbers = tag_index::kEverything);
  /// Returns the numbers of all that it accepts.
  std::vector<std::uint64_t> files();
  /// Returns the schemas that admits() accepts, or all if it accepts none.
  std::vector<std::uint32_t> schemas();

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
  /// Returns the group of a schema. The schema's labels must be in the cut's scope.
  [[nodiscard]] std::uint32_t group_of(std::uint32_t schema) const {
    return of_schema_.empty() ? 0 : of_schema_[schema];
  }

 private:
  std::vector<Labels> groups_;
  std::vector<std::uint32_t> of_schema_;
};

/// Returns `cut`, restricted to the files of one group.
Cut within(Cut cut, const Labels& group);

/// Returns a name for files and ROOT objects, with the values in the order of `by`. Each group's name is unique.
std::string group_name(const Labels& group, const std::vector<std::string>& by);

}  // namespace skimdex::query
