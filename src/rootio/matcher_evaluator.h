#pragma once

#include "expr/value.h"
#include "rootio/source_file.h"
#include "tag_index/records.h"

namespace skimdex::rootio {

/// Evaluates a profile's FileMatchers on one file. A matcher fails if its expression does not compile for the file.
class MatcherEvaluator {
 public:
  /// `events` holds the columns of the tree `events_path`. If it is null, they are opened on demand.
  MatcherEvaluator(SourceFile& file, std::string events_path, ColumnSource* events = nullptr);

  bool any_matches(std::span<const tag_index::FileMatcher> matchers);
  /// Returns the value of the first matcher that matches and has a value, or else an empty string.
  std::string value(std::span<const tag_index::FileMatcher> matchers);
  /// Sums the expression of the first usable matcher over all entries and elements, or the bins of its histogram.
  std::optional<tag_index::WeightSum> sum(std::span<const tag_index::FileMatcher> matchers);

 private:
  [[nodiscard]] const std::string& tree_of(const tag_index::FileMatcher& matcher) const {
    return matcher.tree.empty() ? events_path_ : matcher.tree;
  }
  /// Returns null if the file lacks the matcher's tree.
  ColumnSource* columns_of(const tag_index::FileMatcher& matcher);
  bool matches(const tag_index::FileMatcher& matcher);
  /// Passes the values of the expression `text` in the first entries to `visitor`. Returns false if it cannot.
  bool evaluate(const tag_index::FileMatcher& matcher, const std::string& text, std::uint64_t max_entries,
                const std::function<void(expr::Value&, expr::Kind)>& visitor);

  SourceFile& file_;
  std::string events_path_;
  ColumnSource* events_;
  std::map<std::string, std::unique_ptr<ColumnSource>> opened_;
};

/// Returns the path of the file's event tree: `wanted`, or if that is empty, the first of the profile's trees that the
/// file has. Returns nothing if the profile or the file lacks the tree.
std::optional<std::string> find_event_tree(const tag_index::Profile& profile, const SourceFile& file,
                                           const std::string& wanted);

}  // namespace skimdex::rootio
