#pragma once

#include <set>

#include "cache/disk_cache.h"
#include "skim/carried_contents.h"
#include "skim/computed_columns.h"
#include "skim/skim_history.h"

namespace skimdex::skim {

/// The form of a skim's outputs. Each has the trees and branches of all sources, whichever events go into it.
class SkimPlan {
 public:
  /// What writing has revealed, for notify_changes().
  struct Findings {
    std::vector<std::string> notices;
    std::set<std::string> empty_outputs;

    SKIMDEX_FIELDS(notices, empty_outputs)
  };

  /// Finds wrong globs, and files that cannot be joined, before any event is read. `executor` must outlive this object.
  /// `output` is for errors, and empty if nothing will be written.
  SkimPlan(execute::Executor& executor, const SourceCensus& census, const SkimOptions& options,
           const std::string& output, CarriedContents::Purpose purpose);
  /// Plans for these sources, and uses them.
  SkimPlan(execute::Executor& executor, std::vector<SkimSource> sources, const SkimOptions& options,
           const std::string& output, CarriedContents::Purpose purpose = CarriedContents::Purpose::kSkim);
  SkimPlan(const SkimPlan&) = delete;
  SkimPlan& operator=(const SkimPlan&) = delete;

  /// Chooses the sources of the next outputs, from among those of the census. They ascend by number.
  void use_sources(std::vector<SkimSource> sources);

  [[nodiscard]] const std::vector<SkimSource>& sources() const { return sources_; }
  [[nodiscard]] const OutputTrees& trees() const { return trees_; }
  [[nodiscard]] const CarriedContents& contents() const { return contents_; }
  /// Returns the folders in which several sources have the events or a tree beside them.
  [[nodiscard]] const std::set<std::string>& repeated_folders() const { return repeated_folders_; }
  [[nodiscard]] cache::BranchSet branches_to_fetch(const TreeInfo& events) const {
    return branches_.empty() ? cache::BranchSet() : branches_[trees_.model_of_events(events)];
  }

  [[nodiscard]] bool copies_events() const { return !trees_.trees()[0].models.empty(); }
  [[nodiscard]] bool computes_columns() const {
    return !columns_.computed.columns().empty() || !columns_.joined.empty();
  }
  [[nodiscard]] std::vector<expr::PartRequest> computed_parts() const { return columns_.computed.requests(); }
  /// Works out the computed columns of an output's `events` into `trees`. Their scratch files start with `path`.
  void compute(execute::Executor& executor, const query::EventSet& events, const std::string& path,
               std::vector<tasks::OutputTree>& trees) const;
  /// See WriteTask::compression.
  [[nodiscard]] std::optional<std::uint32_t> compression() const { return compression_; }

  /// Returns the objects that an output of this share copies from its sources, including earlier provenance steps.
  std::vector<tasks::SourceObjects> objects_of(execute::Executor& executor, const query::DatasetShare& share);
  /// Returns the provenance of an output with `events` events, which were selected from `share`.
  tag_index::NewProvenance provenance_of(const query::DatasetShare& share, const SelectionRecord& selection,
                                         std::uint64_t events);

  void note_empty(const std::string& output) { findings_.empty_outputs.insert(output); }
  [[nodiscard]] const Findings& findings() const { return findings_; }
  /// Adds those of an equal plan on another machine.
  void add_findings(const Findings& more);
  /// Warns if the sources have different versions. Call it only if an output may mix sources.
  void notify_versions() const;
  /// Records a notice of what a writer has filled in or widened.
  void note_change(const std::string& notice);
  /// Gives each recorded notice once, and says what was left out of the outputs.
  void notify_changes(const std::vector<std::string>& outputs) const;

 private:
  [[nodiscard]] OutputTrees plan_trees(const tag_index::Settings& settings, const std::string& format) const;
  /// Has a worker try the models, if there is reason to. Returns false if that has left out a tree.
  bool check_trees(execute::Executor& executor, const std::string& output);
  void fetch_stubs_of_models(execute::Executor& executor);

  const RunOptions& run_;
  const tag_index::Snapshot& snapshot_;
  const tag_index::Profile& profile_;
  CarriedContents contents_;
  std::set<std::string> repeated_folders_;
  bool converts_;
  ColumnChoice columns_;
  OutputTrees trees_;
  std::optional<std::uint32_t> compression_;
  std::optional<ScratchFolder> stubs_;
  /// The branches to fetch for each model of the event tree. It is empty if all are wanted.
  std::vector<cache::BranchNumbers> branches_;
  std::vector<SkimSource> sources_;
  std::optional<SkimHistory> history_;
  Findings findings_;
};

}  // namespace skimdex::skim
