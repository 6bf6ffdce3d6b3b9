#pragma once

#include "output/outputs.h"
#include "skim/skim_writer.h"

namespace skimdex::skim {

/// Writes a skim of entries that the caller chooses one by one.
class EntryCopier {
 public:
  /// The skim gets the same side trees as a skim with the cut `scope`, and is written to the `draft` of `output`.
  /// `dataset` and `run` must outlive this object. `operations` are as in SkimStep.
  EntryCopier(const execute::OpenDataset& dataset, const Cut& scope, std::vector<std::string> operations,
              const std::vector<std::string>& branches, std::string output, const output::Draft& draft,
              const RunOptions& run);

  /// Takes entries in dataset order.
  void add(const std::string& address, const EntryRanges& entries);
  /// `additions` have a row for each entry, and become a friend tree. `has_seen_all` says whether the caller has looked
  /// at every event of the scope, so that the sources' sums of weights hold for the skim.
  void commit(std::optional<tasks::TableContents> additions, bool has_seen_all);

 private:
  std::string output_;
  std::unique_ptr<execute::Executor> executor_;
  SelectionRecord selection_;
  SkimPlan plan_;
  std::optional<SkimWriter> writer_;
  std::size_t source_ = 0;
};

}  // namespace skimdex::skim
