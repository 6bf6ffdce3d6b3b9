// A skim's provenance, as JSON texts in a folder of the file; docs/skims.md gives their form. Each is named by a digest
// of itself, so `hadd` keeps those of all its inputs. They are no tree, so that tools which look for a file's only tree
// still find it.
#pragma once

#include "rootio/skim/output_file.h"
#include "rootio/source_file.h"
#include "tag_index/provenance.h"

namespace skimdex {

/// Whether the object at this path of a file is one of them.
bool is_provenance(std::string_view path);

void write_provenance(const NewProvenance& provenance, OutputFile& output);

struct FoundProvenance {
  Lineage lineage;
  /// Those that can be read, the earliest first.
  std::vector<SkimStep> steps;
};

/// Nothing for a file that is no skim. If `tree` has more events than the provenance tells of, as after a merge with
/// other files, the file itself is among the origins, with no sum. An empty `tree` stands for the one that was skimmed.
std::optional<FoundProvenance> read_provenance(SourceFile& file, std::string tree);

}  // namespace skimdex
