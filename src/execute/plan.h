// A plan says what to compute, and not where. It is plain data, so it can go to a server or to a worker.
#pragma once

#include "aggregate/sinks.h"
#include "skimdex/cut.h"

namespace skimdex {
SKIMDEX_FIELDS_OF(Shard, index, count)
SKIMDEX_FIELDS_OF(Cut, text, mask, masks_only_data, shard, labels)
}  // namespace skimdex

namespace skimdex::execute {

/// Some rows of one block of an extent, in a form that can be sent.
struct EncodedMatches {
  /// The extent's position.
  std::uint64_t extent = 0;
  std::uint32_t block = 0;
  /// The ranges of rows, as encode_ranges() gives them.
  std::string rows;
  SKIMDEX_FIELDS(extent, block, rows)
};

/// The sink that keeps nothing. It hands events to the caller as they are found, in dataset order.
struct Listing {
  enum class Events : std::uint8_t {
    kPassing,     ///< Those that pass the cut.
    kDuplicates,  ///< Those that pass the cut, and share an id with another that does.
    kWithIds,     ///< Those that have one of `ids`, whatever the cut.
    kGiven,       ///< Those in `given`, whatever the cut.
  };

  Events events = Events::kPassing;
  /// See row_columns(). Without columns, batches have only their places.
  std::optional<std::vector<std::string>> columns;
  /// If there are any, they take the place of `columns`, which must be set all the same. See part_columns().
  std::vector<expr::PartRequest> parts;
  /// Whether batches with columns must have their places too.
  bool needs_places = false;
  std::vector<std::string> ids;
  /// Whether to tell the user of ids that several events have.
  bool warns_of_copies = true;
  /// Whether to tell the user if the rows come from files that have changed. People read the entries that rows name
  /// with other tools, which cannot know that.
  bool warns_of_changed_files = true;
  std::vector<EncodedMatches> given;
  SKIMDEX_FIELDS(events, columns, parts, needs_places, ids, warns_of_copies, warns_of_changed_files, given)

  [[nodiscard]] bool has_places() const { return needs_places || !columns; }
};

struct Plan {
  Cut cut;
  /// The labels that divide the events into groups. Each group has its own state of each sink.
  std::vector<std::string> by;
  /// One pass fills them all.
  std::vector<aggregate::Sink> sinks;
  std::optional<Listing> listing;
  /// Executor::run() puts in what its dataset was opened with, and the positions of the events that the cut may see.
  expr::RequestLanguage language;
  EntryRange events = tag_index::kEverything;
  /// Whether to tell the user if the events of one group have several values of the label `version`.
  bool warns_of_versions = true;
  SKIMDEX_FIELDS(cut, by, sinks, listing, language, events, warns_of_versions)
};

struct PlanResult {
  aggregate::GroupStates states;
  /// The number of events that were listed, or for duplicates the number of their ids.
  std::uint64_t listed = 0;
  std::vector<std::string> ids_not_found;
  SKIMDEX_FIELDS(states, listed, ids_not_found)
};

}  // namespace skimdex::execute
