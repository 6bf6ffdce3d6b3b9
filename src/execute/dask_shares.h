// How a Dask executor divides a dataset among tasks.
#pragma once

#include "execute/dask_work.h"

namespace skimdex::execute {

/// The events that may pass a plan's cut.
struct Candidates {
  /// There is one range for each extent.
  std::vector<query::EventRange> events;
  bool span_segments = false;
  /// Whether the plan needs columns that are no tags for some of them.
  bool read_files = false;

  /// The tags of one segment are scanned sooner than a task is handed out.
  [[nodiscard]] bool are_worth_tasks() const { return span_segments || read_files; }
};

inline constexpr std::uint64_t kMaxEventsInTask = std::uint64_t{1} << 28;

/// Returns ranges that cover the candidates, in order, so that each of `workers` gets a few. They are the same from one
/// command to the next, and end where extents or the stripes of files do.
std::vector<query::EventRange> divide_events(const tag_index::Snapshot& snapshot, const Candidates& candidates,
                                             std::size_t workers, std::uint64_t max_events = kMaxEventsInTask);
/// Returns ranges that each have `size` of the events, but for the last.
std::vector<query::EventRange> divide_evenly(std::span<const query::EventRange> events, std::uint64_t size);

/// Divides all ids among tasks, by the field in which the segments overlap least. Returns no task if they overlap so
/// much that many tasks would read the same events.
std::vector<DuplicatesWork> divide_ids(const tag_index::Snapshot& snapshot, const query::Selection& selection,
                                       std::size_t workers);

}  // namespace skimdex::execute
