// Stores a skim's provenance as JSON strings in a folder of the file; docs/skims.md gives their format. Each is named
// by its digest, so `hadd` keeps those of all its inputs. They are not a tree, so that tools which look for a file's
// only tree still find the events.
#pragma once

#include "rootio/skim/output_file.h"
#include "rootio/source_file.h"
#include "tasks/export_messages.h"

namespace skimdex::rootio {

/// Returns whether `path`, within a ROOT file, names a provenance object.
bool is_provenance(std::string_view path);

void write_provenance(const tag_index::NewProvenance& provenance, OutputFile& output);

tasks::StepsReply run(const tasks::StepsTask& task, const Heartbeat& heartbeat);

struct FoundProvenance {
  tag_index::Lineage lineage;
  /// The steps that could be read, earliest first.
  std::vector<SkimStep> steps;
  /// See NewProvenance::side_trees.
  std::set<std::string> side_trees;
};

/// Returns nothing unless the file is a skim. If `tree` has more events than the provenance accounts for, as after a
/// merge, the file itself is added as an origin with no sum of weights. An empty `tree` means the skimmed tree.
std::optional<FoundProvenance> read_provenance(SourceFile& file, std::string tree);

}  // namespace skimdex::rootio
