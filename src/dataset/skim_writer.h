#pragma once

#include "dataset/event_fetcher.h"
#include "skimdex/skim.h"

namespace skimdex {

/// Writes chosen events to ROOT files, which appear whole at commit() or not at all. An event that several outputs want
/// is fetched once.
class SkimWriter {
 public:
  /// Each output gets the branches, and the side trees, of all `sources`, whether or not events of theirs are added.
  /// Throws at once if an output exists and may not be replaced, or is one of the sources. With no `outputs`, the
  /// events added to number 0 are only fetched, for the cache.
  SkimWriter(WorkerPool& workers, Cache& cache, std::vector<SkimSource> sources, std::vector<std::string> outputs,
             const std::vector<std::string>& branches, bool force);

  /// For each output, calls come in dataset order, any number of them for each source.
  void add(std::size_t output, std::size_t source, const EntryRanges& entries);
  /// One for each output.
  std::vector<SkimReport> commit();

 private:
  /// The chosen entries in one window of one source.
  struct Stretch {
    std::uint64_t source = 0;
    std::uint64_t window = 0;
    EntryRanges entries;

    SKIMDEX_FIELDS(source, window, entries)
  };

  struct Output {
    ScratchFile chosen;
    ScratchFile parts;
    Stretch open;
    SkimReport report;
  };

  void plan();
  void fetch_all();
  /// `chosen` has the entries of each output.
  void fetch(std::size_t source, std::vector<EntryRanges> chosen, bool with_side_trees);
  void write_all();
  void notify_left_out() const;

  WorkerPool& workers_;
  Cache& cache_;
  std::vector<SkimSource> sources_;
  std::vector<std::string> paths_;
  bool force_;
  ScratchFolder scratch_;
  OutputTrees trees_;
  /// For each model of the events, the branches to fetch; empty for all.
  std::vector<BranchNumbers> branches_;
  std::vector<Output> outputs_;
  /// Last, so that workers stop before their folder goes.
  EventFetcher fetcher_;
};

}  // namespace skimdex
