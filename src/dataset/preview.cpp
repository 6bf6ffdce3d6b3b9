// Estimates what indexing would add, by scaling a trial index of a few files.
#include <cmath>

#include "base/file.h"
#include "ingest/index_files.h"
#include "skimdex/dataset.h"

namespace skimdex {

IndexPreview preview_index(const std::string& dataset, const std::vector<std::string>& inputs,
                           const IndexOptions& options, const RunOptions& run) {
  const ScratchFolder scratch(std::filesystem::temp_directory_path());
  ingest::IndexTrial all = ingest::try_index(dataset, inputs, options, run, scratch.path());
  if (all.files == 0) return {.trial = Dataset::open(dataset, {}, {.on_notice = nullptr}).info()};
  const Dataset trial = Dataset::open(scratch.path(), {}, {.on_notice = nullptr});
  IndexPreview preview{.files = all.files, .trial = trial.info(), .skipped = std::move(all.skipped)};
  double tried_bytes = 0;
  for (const FileDescription& file : trial.files()) tried_bytes += static_cast<double>(file.size_bytes);
  const double scale = static_cast<double>(all.bytes) / std::max(tried_bytes, 1.0);
  preview.events = std::llround(scale * static_cast<double>(preview.trial.tree.events));
  preview.index_bytes = std::llround(scale * static_cast<double>(preview.trial.index_bytes));
  return preview;
}

}  // namespace skimdex
