// What the verbs that copy events share.
#pragma once

#include "dataset/output_trees.h"
#include "dataset/query.h"
#include "dataset/remote/calls.h"
#include "dataset/share.h"

namespace skimdex {

SkimSource skim_source(const Snapshot& snapshot, std::uint64_t number);

/// Throws if a client has asked for one that is not there.
SkimSource source_at(const Snapshot& snapshot, SourcePlace place);

/// Of the files with these numbers. With none, one file with nothing to copy, as the model of an empty output.
std::vector<SkimSource> skim_sources(const Snapshot& snapshot, const std::vector<std::uint64_t>& numbers);

/// Checks each of the files that the share touches, since a change could hide a match as well as alter one.
void require_unchanged(const Query& query, const std::vector<std::uint64_t>& numbers, const Share& share);

/// Keeps only the first event of each id, and remembers what it drops.
class CopyFilter {
 public:
  /// `feed` hands over all events among which ids are compared, in dataset order.
  CopyFilter(const Snapshot& snapshot, const std::function<void(const MatchVisitor&)>& feed, const RunOptions& run);
  /// For the events that pass `cut` in all shards, since a copy may lie in another.
  CopyFilter(Query& query, Cut cut);

  /// The result refers to this object.
  MatchVisitor before(MatchVisitor next);
  [[nodiscard]] std::uint64_t dropped() const { return dropped_; }
  void notify_dropped(const RunOptions& run) const;

 private:
  void note_dropped(const Matches& matches, std::uint32_t row);

  EventSet copies_;
  std::uint64_t dropped_ = 0;
  std::vector<std::string> examples_;
};

}  // namespace skimdex
