#pragma once

#include "expr/value.h"
#include "rootio/source_file.h"
#include "tag_index/records.h"

namespace skimdex {

/// Looks for a profile's clues in one file. An expression that does not suit the file makes its clue not fit.
class ClueReader {
 public:
  /// `events` are the columns of the tree `events_path`, or null to have them opened.
  ClueReader(SourceFile& file, std::string events_path, ColumnSource* events = nullptr);

  bool any_fits(std::span<const Clue> clues);
  /// Of the first clue that fits and gives one; else empty.
  std::string value(std::span<const Clue> clues);
  /// Over all entries and elements.
  std::optional<WeightSum> sum(std::span<const Clue> clues);

 private:
  [[nodiscard]] const std::string& tree_of(const Clue& clue) const {
    return clue.tree.empty() ? events_path_ : clue.tree;
  }
  /// Null if the file has no such tree.
  ColumnSource* columns_of(const Clue& clue);
  bool fits(const Clue& clue);
  /// Hands over the values of `text` in the first entries.
  bool evaluate(const Clue& clue, const std::string& text, std::uint64_t most_entries,
                const std::function<void(Value&, Kind)>& visitor);

  SourceFile& file_;
  std::string events_path_;
  ColumnSource* events_;
  std::map<std::string, std::unique_ptr<ColumnSource>> opened_;
};

/// The profile's tree of events in this file: `wanted`, unless that is empty. Nothing if the profile or the file lacks
/// it.
std::optional<std::string> tree_for(const Profile& profile, const SourceFile& file, const std::string& wanted);

}  // namespace skimdex
