#pragma once

#include "query/matches.h"
#include "skim/event_fetcher.h"
#include "skim/skim_plan.h"
#include "skim/tree_requests.h"
#include "skimdex/skim.h"

namespace skimdex::skim {

/// Writes chosen events to ROOT files, which appear whole at commit() or not at all. An event that several outputs want
/// is fetched once.
class SkimWriter {
 public:
  struct Target {
    /// All targets lie in one folder. A single target with no path only fetches its events into the cache.
    std::string path;
    /// The events that the output is selected from, and the files whose side trees and objects it gets.
    query::DatasetShare share;
    /// The record must last until commit().
    const SelectionRecord* selection = nullptr;
  };

  /// A transfer keeps its journal beside the file or folder `output` until commit() has succeeded.
  SkimWriter(execute::Executor& executor, SkimPlan& plan, std::vector<Target> targets, const std::string& output,
             bool force);

  /// Returns a visitor that takes one target's events, in dataset order. Their files must be sources of the plan.
  query::MatchVisitor adding_to(std::size_t output);
  /// Adds entries of the plan's source with the index `source` to one target, in dataset order.
  void add(std::size_t output, std::size_t source, const EntryRanges& entries);
  /// Writes the outputs and returns a report for each. `additions` go into each as a friend of the event tree.
  std::vector<SkimReport> commit(const std::optional<tasks::TableContents>& additions = std::nullopt);

 private:
  /// The chosen entries in one window of one source.
  struct WindowEntries {
    std::uint64_t source = 0;
    std::uint64_t window = 0;
    EntryRanges entries;

    SKIMDEX_FIELDS(source, window, entries)
  };

  struct Output {
    ScratchFile chosen;
    ScratchFile parts;
    WindowEntries open;
    SkimReport report;
    /// The last source that this output has had events from.
    std::optional<std::size_t> last_source;
    /// The source that each of SkimPlan::repeated_folders() first came from.
    std::map<std::string, std::size_t> folder_sources;
  };

  [[nodiscard]] bool writes() const { return !targets_[0].path.empty(); }
  void fetch_all();
  /// `chosen` has the entries of each output.
  void fetch(std::size_t source, const std::vector<EntryRanges>& chosen, bool with_side_trees);
  void submit(const SkimSource& source, TreeRequests requests);
  void add_part(Output& output, std::size_t source, const tasks::SkimPart& part);
  /// Returns whether each output takes long runs of the source, which its writer then copies from the file.
  [[nodiscard]] bool stays_in_source(const SkimSource& source, const std::vector<EntryRanges>& chosen) const;
  [[nodiscard]] query::EventSet events_of(const Output& output) const;
  /// See WriteTask::folder_runs.
  [[nodiscard]] std::vector<FolderTree> folder_runs_of(const Output& output) const;
  void write_all(const std::optional<tasks::TableContents>& additions);

  execute::Executor& executor_;
  tasks::WorkerPool& workers_;
  cache::Cache& cache_;
  SkimPlan& plan_;
  const std::vector<SkimSource>& sources_;
  std::vector<Target> targets_;
  bool force_;
  ScratchFolder scratch_;
  std::vector<Output> outputs_;
  /// It is declared last, so that workers stop before their folder is deleted.
  EventFetcher fetcher_;
};

}  // namespace skimdex::skim
