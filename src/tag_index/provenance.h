// What a skim records of where its events came from. docs/samples.md says how sums of weights follow from it.
#pragma once

#include "base/source.h"
#include "skimdex/provenance.h"

namespace skimdex {

SKIMDEX_FIELDS_OF(SkimStep, command, dataset, version, tree, cut, mask, masks_only_data, labels, definitions, branches,
                  unique, operations)

struct WeightSum {
  double sum = 0;
  std::string tree;

  SKIMDEX_FIELDS(sum, tree)
};

/// The entries of a file that a skim chose from, where those were not all: as in a shard, or a part of some size. A
/// pick chooses from none.
struct Portion {
  /// The file's identity, and its number of entries.
  std::string file;
  std::uint64_t entries = 0;
  EntryRange range;

  SKIMDEX_FIELDS(file, entries, range)
};

/// A file that is no skim itself, as one that a skim descends from.
struct Origin {
  /// As in SourceRef.
  std::string address;
  std::string identity;
  std::string content;
  std::uint64_t events = 0;
  Labels labels;
  std::optional<WeightSum> weights;
  /// One for each skim on the way that chose from only some entries of its source, the earliest first.
  std::vector<Portion> portions;
  /// Whether the skim holds this file's side trees.
  bool has_side_trees = true;
  /// Whether --unique dropped events that may have been this file's, and that its sum still counts.
  bool has_dropped_copies = false;

  SKIMDEX_FIELDS(address, identity, content, events, labels, weights, portions, has_side_trees, has_dropped_copies)
};

/// What a dataset keeps of a skim's provenance.
struct Lineage {
  std::vector<Origin> origins;
  /// The paths of the objects in the skim that describe its steps. Further skims copy them.
  std::vector<std::string> steps;

  SKIMDEX_FIELDS(origins, steps)
};

/// What is to be recorded in one new output.
struct NewProvenance {
  SkimStep step;
  /// Absent if the output holds no events, as with a histogram.
  std::optional<std::uint64_t> events;
  std::vector<Origin> origins;

  SKIMDEX_FIELDS(step, events, origins)
};

}  // namespace skimdex
