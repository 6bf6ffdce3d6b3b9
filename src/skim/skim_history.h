// The provenance that skims and other ROOT files get.
#pragma once

#include "execute/executor.h"
#include "query/dataset_share.h"
#include "skim/output_trees.h"

namespace skimdex::skim {

/// How the events of an output were chosen.
struct SelectionRecord {
  SkimStep step;
  /// See DuplicateFilter::overcounted_files().
  std::set<std::uint64_t> overcounted_files;
  /// Whether every event of the output's share was considered. It is false for a pick, or a run that was stopped.
  bool is_exhaustive = true;

  SKIMDEX_FIELDS(step, overcounted_files, is_exhaustive)
};

/// Returns the provenance step of a skim with this cut and these options.
SkimStep skim_step(const execute::OpenDataset& dataset, const Cut& cut, const SkimOptions& options);

/// Tracks the original files and earlier steps that the sources of a skim descend from.
class SkimHistory {
 public:
  /// `sources` ascend by number, and must outlive this object.
  SkimHistory(const tag_index::Snapshot& snapshot, const std::vector<SkimSource>& sources);

  /// Returns the origins of an output whose events are selected from `share`.
  [[nodiscard]] std::vector<tag_index::Origin> origins_for(const query::DatasetShare& share,
                                                           const SelectionRecord& selection) const;
  /// Returns the objects that describe earlier steps, each from one source only. With `with_all_objects`, the other
  /// objects of the share's files come first. For a served dataset, their stubs are written into `stub_folder`.
  std::vector<tasks::SourceObjects> objects_for(execute::Executor& executor, const query::DatasetShare& share,
                                                bool with_all_objects, const std::filesystem::path& stub_folder) const;

 private:
  /// Returns the indexes of the sources that the share touches.
  [[nodiscard]] std::vector<std::size_t> places_in(const query::DatasetShare& share) const;

  const tag_index::Snapshot& snapshot_;
  const std::vector<SkimSource>& sources_;
  /// The origins of each source.
  std::vector<std::vector<tag_index::Origin>> origins_;
};

/// The provenance of outputs that hold no stored events, and so no side trees: histograms, entry lists and plain trees.
class ResultHistory {
 public:
  /// `dataset` must outlive this object.
  ResultHistory(const execute::OpenDataset& dataset, const Cut& cut, std::string command,
                std::vector<std::string> operations = {});
  ResultHistory(const ResultHistory&) = delete;
  ResultHistory& operator=(const ResultHistory&) = delete;

  /// Returns the provenance of an output of the whole cut. See SelectionRecord for `is_exhaustive`.
  [[nodiscard]] tag_index::NewProvenance provenance(bool is_exhaustive = true) const {
    return provenance_of(share_, is_exhaustive);
  }
  /// Returns the provenance of an output from one file.
  [[nodiscard]] tag_index::NewProvenance provenance_of_file(std::uint64_t number) const;
  /// Returns the objects in the sources that describe earlier steps. A server's are fetched into `folder`.
  std::vector<tasks::SourceObjects> earlier_steps(execute::Executor& executor,
                                                  const std::filesystem::path& folder) const;

 private:
  [[nodiscard]] tag_index::NewProvenance provenance_of(const query::DatasetShare& share, bool is_exhaustive) const;

  const tag_index::Snapshot& snapshot_;
  SkimStep step_;
  query::DatasetShare share_;
  std::vector<SkimSource> sources_;
  SkimHistory history_;
};

}  // namespace skimdex::skim
