// What a skim records of where its events came from. docs/samples.md says how sums of weights follow from it.
#pragma once

#include "base/source.h"
#include "skimdex/provenance.h"

namespace skimdex {
SKIMDEX_FIELDS_OF(SkimStep, command, dataset, version, tree, cut, mask, masks_only_data, labels, definitions, branches,
                  unique, operations, dialect)
}  // namespace skimdex

namespace skimdex::tag_index {

struct WeightSum {
  double sum = 0;
  std::string tree;

  SKIMDEX_FIELDS(sum, tree)
};

/// The range of a file's entries that a skim selected from, if that was not the whole file, as for a shard or a part of
/// limited size. For `pick`, the range is empty.
struct Portion {
  /// The file's identity, and its number of entries.
  std::string file;
  std::uint64_t entries = 0;
  EntryRange range;

  SKIMDEX_FIELDS(file, entries, range)
};

/// An original file, itself not a skim, from which a skim descends.
struct Origin {
  /// These three are copied from the file's SourceRef.
  std::string address;
  std::string identity;
  std::string content;
  std::uint64_t events = 0;
  Labels labels;
  std::optional<WeightSum> weights;
  /// One portion for each skim in the chain that selected from only a part of its source, the earliest first.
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
  /// The number of events. It is absent for an output that holds none, such as a histogram.
  std::optional<std::uint64_t> events;
  std::vector<Origin> origins;
  /// The trees that the output holds whole. They are not in step with its events, even if they have as many entries.
  std::vector<std::string> side_trees;

  SKIMDEX_FIELDS(step, events, origins, side_trees)
};

}  // namespace skimdex::tag_index
