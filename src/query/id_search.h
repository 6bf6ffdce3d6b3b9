#pragma once

#include "query/event_id.h"
#include "query/event_set.h"
#include "skimdex/run_options.h"

namespace skimdex::query {

/// Finds the events with given ids, or in given ranges of ids, in a snapshot.
class IdSearch {
 public:
  /// Throws if an id is wrong, or does not fit the dataset's id columns.
  IdSearch(const tag_index::Snapshot& snapshot, const std::vector<std::string>& ids, const RunOptions& run);

  /// Visits each found event once, in dataset order.
  void for_each(const MatchVisitor& visitor) const { found_.for_each(visitor); }
  /// Returns the ids that no event has, and the ranges that hold no event.
  [[nodiscard]] std::vector<std::string> not_found() const;
  /// Warns of events that could not be searched and, if `gives_all_copies`, of ids that several events have.
  void notify_warnings(const RunOptions& run, bool gives_all_copies = true) const;

 private:
  struct Hit {
    std::size_t slot;
    std::uint32_t row;
    /// An index into `wanted_`.
    std::size_t id;
  };

  /// Returns the places in `wanted_` of the ids whose run, or whose event number if they have no run, lies in `bounds`.
  [[nodiscard]] EntryRange wanted_within(std::span<const tag_index::IdColumn> bounds) const;
  void search_ids(const RunOptions& run);
  /// `extents` all lie in one segment.
  [[nodiscard]] std::vector<Hit> search(std::span<const tag_index::Extent> extents) const;
  /// Returns the places in `wanted_` of the ids that a segment may have, by its bounds and its filter.
  [[nodiscard]] std::vector<std::size_t> candidates_in(const tag_index::SegmentInfo& segment) const;
  /// Searches for the ranges whose ends have `size` fields.
  void search_ranges(std::size_t size, const RunOptions& run);

  const tag_index::Snapshot& snapshot_;
  tag_index::CurrentIds current_ids_;
  /// The ids in the order given. A range is represented by its first id.
  std::vector<EventId> given_;
  struct Range {
    EventId last;
    bool is_found = false;
  };
  /// The keys are indexes into `given_`.
  std::map<std::size_t, Range> ranges_;
  /// The ids that are not ranges, sorted and without repeats.
  std::vector<EventId> wanted_;
  std::vector<std::uint64_t> match_counts_;
  EventSet found_;
  std::uint64_t unsearched_events_ = 0;
};

}  // namespace skimdex::query
