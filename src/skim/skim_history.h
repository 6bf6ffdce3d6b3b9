// The provenance that skims and other ROOT files get.
#pragma once

#include "execute/executor.h"
#include "query/share.h"
#include "skim/output_trees.h"

namespace skimdex::skim {

/// How the events of an output were chosen.
struct Choosing {
  SkimStep step;
  /// See CopyFilter.
  std::set<std::uint64_t> overcounted_files;
  /// Whether every event of the output's share had its chance. Not so in a pick, or a run that was stopped.
  bool is_exhaustive = true;
};

/// The step of a skim with this cut and these options.
SkimStep skim_step(const execute::OpenDataset& dataset, const Cut& cut, const SkimOptions& options);

/// What the sources of a skim descend from.
class SkimHistory {
 public:
  /// Where skims among `sources` hold the side trees of the same originals, it takes them from all but one, so that the
  /// outputs hold them once. `sources` ascend by number, and must outlive this object.
  SkimHistory(const tag_index::Snapshot& snapshot, std::vector<SkimSource>& sources);

  /// For an output that is chosen from `share`.
  [[nodiscard]] std::vector<tag_index::Origin> origins_for(const query::Share& share, const Choosing& choosing) const;
  /// Calls `visitor(source, paths)` for the objects that describe earlier steps. Each comes from one source only.
  void for_each_step(const query::Share& share,
                     const std::function<void(const SkimSource&, std::vector<std::string>)>& visitor) const;
  [[nodiscard]] query::Share share_of_file(std::uint64_t number) const {
    return {{file_starts_[number], file_starts_[number + 1]}, {number, number + 1}};
  }
  /// Whether the side trees of such an output count some events twice.
  [[nodiscard]] bool repeats_side_trees(const Choosing& choosing) const;

 private:
  void take_out_repeated_side_trees(std::vector<SkimSource>& sources);
  /// The places of the sources that the share touches.
  [[nodiscard]] std::vector<std::size_t> places_in(const query::Share& share) const;

  const tag_index::Snapshot& snapshot_;
  const std::vector<SkimSource>& sources_;
  std::vector<std::uint64_t> file_starts_;
  /// In step with the sources.
  std::vector<std::vector<tag_index::Origin>> origins_;
  bool has_overlap_ = false;
};

/// The provenance of outputs that hold no stored events, and so no side trees: histograms, entry lists and plain trees.
class ResultHistory {
 public:
  /// `dataset` must outlive this object.
  ResultHistory(const execute::OpenDataset& dataset, const Cut& cut, std::string command,
                std::vector<std::string> operations = {});
  ResultHistory(const ResultHistory&) = delete;
  ResultHistory& operator=(const ResultHistory&) = delete;

  /// For an output from all that the cut covers. See Choosing for `is_exhaustive`.
  [[nodiscard]] tag_index::NewProvenance provenance(bool is_exhaustive = true) const {
    return provenance_of(share_, is_exhaustive);
  }
  /// For an output from the file with this number alone.
  [[nodiscard]] tag_index::NewProvenance provenance_of_file(std::uint64_t number) const;
  /// The objects in the sources that describe earlier steps. A server's are fetched into `folder`.
  std::vector<tasks::SourceObjects> earlier_steps(execute::Executor& executor,
                                                  const std::filesystem::path& folder) const;

 private:
  [[nodiscard]] tag_index::NewProvenance provenance_of(const query::Share& share, bool is_exhaustive) const;

  SkimStep step_;
  query::Share share_;
  std::vector<SkimSource> sources_;
  SkimHistory history_;
};

}  // namespace skimdex::skim
