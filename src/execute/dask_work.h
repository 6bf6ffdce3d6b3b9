// The work that a Dask executor hands out. A worker does its share with a local executor, and so reads many files in
// one task.
#pragma once

#include "execute/row_records.h"
#include "query/id_groups.h"
#include "query/selection.h"

namespace skimdex::execute {

/// What DatasetTask::subject holds: a plan on one version of a dataset.
struct DaskSubject {
  /// The address of its store, and the name that the user gave.
  std::string dataset;
  std::string name;
  std::uint64_t version = 0;
  /// Another machine may have another dataset under the same path.
  std::uint64_t manifest_checksum = 0;
  Plan plan;
  /// Whether workers use their own caches of columns.
  bool uses_cache = false;
  /// The SHA-256 of each plug-in that may run.
  std::vector<std::string> trusted;

  SKIMDEX_FIELDS(dataset, name, version, manifest_checksum, plan, uses_cache, trusted)
};

/// DatasetTask::work holds one of these, and then the work of that kind. A task with outputs gives its answer as those.
enum class WorkKind : std::uint8_t { kFolder, kSinks, kListing, kDuplicates, kParts };

/// Finds out whether a worker sees a file, and can write beside it.
struct FolderWork {
  static constexpr WorkKind kKind = WorkKind::kFolder;
  using Answer = bool;

  std::string file;

  SKIMDEX_FIELDS(file)
};

/// Fills the plan's sinks with some events, and adds the answers that are its inputs.
struct SinkWork {
  static constexpr WorkKind kKind = WorkKind::kSinks;
  struct Answer {
    aggregate::GroupStates states;
    query::SelectionNotes notes;

    SKIMDEX_FIELDS(states, notes)
  };

  query::EventRange events;

  SKIMDEX_FIELDS(events)
};

/// Lists those of some events that pass, until the answer is large.
struct ListingWork {
  static constexpr WorkKind kKind = WorkKind::kListing;
  static constexpr std::size_t kMaxAnswerBytes = 8 << 20;
  struct Answer {
    /// They have their places.
    std::vector<EncodedBatch> batches;
    /// The events from this position on are left for other tasks.
    std::uint64_t end = 0;
    query::SelectionNotes notes;

    SKIMDEX_FIELDS(batches, end, notes)
  };

  query::EventRange events;

  SKIMDEX_FIELDS(events)
};

/// Takes the ids in `slice` of the events that pass, and those of its inputs. With `bits` of 0, it finds the events
/// that share one. Else it divides them among its outputs, as IdGroups::divide() does.
struct DuplicatesWork {
  static constexpr WorkKind kKind = WorkKind::kDuplicates;
  struct Answer {
    std::uint64_t ids = 0;
    /// Each is a slot times kBlockRows, plus a row.
    Buffer<std::uint64_t> places;
    /// In an output, this is a piece of the ids.
    std::string piece;
    std::uint64_t events_without_id = 0;
    query::SelectionNotes notes;

    SKIMDEX_FIELDS(ids, places, piece, events_without_id, notes)
  };

  std::vector<query::EventRange> events;
  query::IdSlice slice;
  std::uint64_t expected_events = 0;
  std::uint32_t bits_used = 0;
  std::uint32_t bits = 0;

  SKIMDEX_FIELDS(events, slice, expected_events, bits_used, bits)
};

}  // namespace skimdex::execute
