#pragma once

#include "expr/value.h"
#include "rootio/source_file.h"
#include "tag_index/records.h"

namespace skimdex {

/// Evaluates a profile's FileMatchers on one file. A matcher fails if its expression does not compile for the file.
class ClueReader {
 public:
  /// `events` holds the columns of the tree `events_path`. If it is null, they are opened on demand.
  ClueReader(SourceFile& file, std::string events_path, ColumnSource* events = nullptr);

  bool any_fits(std::span<const Clue> matchers);
  /// Returns the value of the first matcher that matches and has a value, or else an empty string.
  std::string value(std::span<const Clue> matchers);
  /// Sums the expression of the first usable matcher over all entries and elements.
  std::optional<WeightSum> sum(std::span<const Clue> matchers);

 private:
  [[nodiscard]] const std::string& tree_of(const Clue& matcher) const {
    return matcher.tree.empty() ? events_path_ : matcher.tree;
  }
  /// Returns null if the file lacks the matcher's tree.
  ColumnSource* columns_of(const Clue& matcher);
  bool matches(const Clue& matcher);
  /// Passes the values of the expression `text` in the first entries to `visitor`. Returns false if it cannot.
  bool evaluate(const Clue& matcher, const std::string& text, std::uint64_t most_entries,
                const std::function<void(Value&, Kind)>& visitor);

  SourceFile& file_;
  std::string events_path_;
  ColumnSource* events_;
  std::map<std::string, std::unique_ptr<ColumnSource>> opened_;
};

/// Returns the path of the file's event tree: `wanted`, or if that is empty, the first of the profile's trees that the
/// file has. Returns nothing if the profile or the file lacks the tree.
std::optional<std::string> tree_for(const Profile& profile, const SourceFile& file, const std::string& wanted);

}  // namespace skimdex
