#pragma once

#include <set>

#include "cache/disk_cache.h"
#include "dataset/output_trees.h"
#include "dataset/query.h"

namespace skimdex {

/// The form of a skim's outputs. Each has the trees and branches of all sources, whichever events go into it.
class SkimPlan {
 public:
  /// Finds wrong globs, and files that cannot be joined, before any event is read. `sources` ascend by number. They and
  /// `query` must outlive this object. `output` is for errors, and empty if nothing will be written.
  SkimPlan(Query& query, const std::vector<SkimSource>& sources, const std::vector<std::string>& globs,
           const std::string& output);

  [[nodiscard]] const std::vector<SkimSource>& sources() const { return sources_; }
  [[nodiscard]] const OutputTrees& trees() const { return trees_; }
  [[nodiscard]] BranchSet branches_to_fetch(const TreeInfo& events) const {
    return branches_.empty() ? BranchSet() : branches_[trees_.model_of_events(events)];
  }

  /// Those that the sources with these numbers give an output.
  std::vector<SourceObjects> objects_of(Query& query, EntryRange numbers);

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
  void fetch_stubs_of_models(Query& query);

  const RunOptions& run_;
  const Profile& profile_;
  const std::vector<SkimSource>& sources_;
  OutputTrees trees_;
  std::optional<ScratchFolder> stubs_;
  /// For each model of the events; none for all branches.
  std::vector<BranchNumbers> branches_;
  std::vector<std::string> notices_;
  std::set<std::string> empty_outputs_;
};

}  // namespace skimdex
