// The work on a dataset's tags that a Dask executor hands out, each kind with its answer.
#pragma once

#include "execute/plan.h"
#include "query/id_groups.h"
#include "query/selection.h"

namespace skimdex::execute {

/// Fills the plan's sinks with some events, in the schemas whose tags hold all that the plan needs.
struct SinkWork {
  struct Answer {
    aggregate::GroupStates states;
    query::SelectionNotes notes;
    SKIMDEX_FIELDS(states, notes)
  };
  query::EventRange events;
  SKIMDEX_FIELDS(events)
};

/// Runs the cut's terms on tags, for a plan that lists events or needs the files.
struct ScanWork {
  /// A RowRange, with the number of its extent.
  struct Range {
    std::uint64_t extent = 0;
    std::uint32_t begin = 0;
    std::uint32_t end = 0;
    SKIMDEX_FIELDS(extent, begin, end)
  };
  /// It has one result for each range.
  using Answer = std::vector<query::ScanResult>;
  std::vector<Range> ranges;
  SKIMDEX_FIELDS(ranges)
};

/// Finds the events that pass the cut and share an id, among the ids of one slice.
struct DuplicatesWork {
  struct Answer {
    std::uint64_t ids = 0;
    /// Each is a slot of the whole snapshot, times kBlockRows, plus a row.
    Buffer<std::uint64_t> places;
    std::uint64_t events_without_id = 0;
    query::SelectionNotes notes;
    SKIMDEX_FIELDS(ids, places, events_without_id, notes)
  };
  query::IdSlice slice;
  SKIMDEX_FIELDS(slice)
};

/// What DatasetTask::work holds.
using DaskWork = std::variant<SinkWork, ScanWork, DuplicatesWork>;

/// What DatasetTask::subject holds: a plan on one version of a dataset.
struct DaskSubject {
  std::string dataset;
  std::uint64_t version = 0;
  /// Another machine may have another dataset under the same path.
  std::uint64_t manifest_checksum = 0;
  Plan plan;
  SKIMDEX_FIELDS(dataset, version, manifest_checksum, plan)
};

}  // namespace skimdex::execute
