#pragma once

#include <set>

#include "cache/disk_cache.h"
#include "skim/skim_history.h"

namespace skimdex::skim {

/// The form of a skim's outputs. Each has the trees and branches of all sources, whichever events go into it.
class SkimPlan {
 public:
  /// Finds wrong globs, and files that cannot be joined, before any event is read. `sources` ascend by number.
  /// `executor` must outlive this object. `output` is for errors, and empty if nothing will be written.
  SkimPlan(execute::Executor& executor, std::vector<SkimSource> sources, const std::vector<std::string>& globs,
           const std::string& output);
  SkimPlan(const SkimPlan&) = delete;
  SkimPlan& operator=(const SkimPlan&) = delete;

  [[nodiscard]] const std::vector<SkimSource>& sources() const { return sources_; }
  [[nodiscard]] const OutputTrees& trees() const { return trees_; }
  [[nodiscard]] cache::BranchSet branches_to_fetch(const TreeInfo& events) const {
    return branches_.empty() ? cache::BranchSet() : branches_[trees_.model_of_events(events)];
  }

  /// Those that an output of this share gets from its sources, the earlier steps of its provenance among them.
  std::vector<tasks::SourceObjects> objects_of(execute::Executor& executor, const query::Share& share);
  /// For an output with so many events, which were chosen from `share`.
  tag_index::NewProvenance provenance_of(const query::Share& share, const Choosing& choosing, std::uint64_t events);

  /// Whether an output gets this side tree from every file that it has events of.
  [[nodiscard]] bool is_needed(const TreeInfo& side) const;

  void note_empty(const std::string& output) { empty_outputs_.insert(output); }
  /// Unless each output is of one source.
  void notify_versions() const;
  /// What a writer has filled in or widened.
  void note_change(const std::string& notice);
  /// Tells each of those once, and what the outputs lack.
  void notify_changes(const std::vector<std::string>& outputs) const;

 private:
  void fetch_stubs_of_models(execute::Executor& executor);

  const RunOptions& run_;
  const tag_index::Profile& profile_;
  std::vector<SkimSource> sources_;
  SkimHistory history_;
  OutputTrees trees_;
  std::optional<ScratchFolder> stubs_;
  /// For each model of the events; none for all branches.
  std::vector<cache::BranchNumbers> branches_;
  std::vector<std::string> notices_;
  std::set<std::string> empty_outputs_;
};

}  // namespace skimdex::skim
