#pragma once

#include "query/matches.h"
#include "skim/event_fetcher.h"
#include "skim/skim_plan.h"
#include "skimdex/skim.h"

namespace skimdex::skim {

/// Writes chosen events to ROOT files, which appear whole at commit() or not at all. An event that several outputs want
/// is fetched once.
class SkimWriter {
 public:
  struct Target {
    /// Targets share a folder. The events of a single one with no path are only fetched, for the cache.
    std::string path;
    /// The events that it is chosen from, and the files whose side trees and objects it gets.
    query::Share share;
    /// It must last until commit().
    const Choosing* choosing = nullptr;
  };

  /// Beside the file or folder `output`, a transfer keeps what has come until commit() has succeeded.
  SkimWriter(execute::Executor& executor, SkimPlan& plan, std::vector<Target> targets, const std::string& output,
             bool force);

  /// Takes the events of one target, in dataset order. Their files are among the plan's sources.
  query::MatchVisitor adding_to(std::size_t output);
  /// The same, for entries of the plan's source with this place.
  void add(std::size_t output, std::size_t source, const EntryRanges& entries);
  /// One for each output. `additions` go into each as a friend of the events.
  std::vector<SkimReport> commit(const std::optional<tasks::TableContents>& additions = std::nullopt);

 private:
  /// The chosen entries in one window of one source.
  struct RowRange {
    std::uint64_t source = 0;
    std::uint64_t window = 0;
    EntryRanges entries;

    SKIMDEX_FIELDS(source, window, entries)
  };

  struct Output {
    ScratchFile chosen;
    ScratchFile parts;
    RowRange open;
    SkimReport report;
    /// The last that it has had events of.
    std::optional<std::size_t> last_source;
  };

  [[nodiscard]] bool writes() const { return !targets_[0].path.empty(); }
  void fetch_all();
  /// `chosen` has the entries of each output.
  void fetch(std::size_t source, std::vector<EntryRanges> chosen, bool with_side_trees);
  /// `wanted` has the entries of this part that each output gets.
  void pass_on(const tasks::SkimPart& whole, const std::vector<EntryRanges>& wanted);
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
  /// Last, so that workers stop before their folder goes.
  EventFetcher fetcher_;
};

}  // namespace skimdex::skim
