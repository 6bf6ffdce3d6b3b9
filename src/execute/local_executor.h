#pragma once

#include "execute/executor.h"
#include "execute/sink_pass.h"

namespace skimdex::execute {

/// Runs plans on a dataset that this process can read: the tags on threads, and the files in workers.
class LocalExecutor : public Executor {
 public:
  LocalExecutor(const OpenDataset& dataset, const RunOptions& options, bool uses_cluster = false)
      : Executor(dataset, options, uses_cluster) {}

  Explanation explain(const Cut& cut) override { return select(plan_for(cut)).explain(); }
  std::vector<SkippedFile> check(CheckDepth depth) override;
  void finish() override;
  [[nodiscard]] std::uint64_t bytes_read() const override { return notes_.bytes_read; }

  /// These two are for one share of a plan, whose user hears from the executor that has handed it out. The first does
  /// what run() does, but only keeps what the cut shows, which the second returns.
  PlanResult compute(const Plan& plan, const query::BatchVisitor& visitor);
  query::SelectionNotes take_notes() { return std::exchange(notes_, {}); }

 protected:
  query::Selection select(const Plan& plan) { return {snapshot(), plan.cut, workers(), &cache(), plan.events}; }

  // A Dask executor hands these three to its cluster where that pays.
  virtual void fill(const Plan& /*plan*/, SinkPass& pass) { pass.run(); }
  /// Gives `visitor` the events that pass, and returns their number.
  virtual std::uint64_t list_passing(const Plan& plan, const std::vector<query::RowColumn>& columns,
                                     const query::BatchVisitor& visitor);
  /// Adds the events that share an id to `copies`, and returns the number of those ids.
  virtual std::uint64_t find_duplicates(const Cut& cut, query::EventSet& copies);

  /// Keeps what a cut has shown for finish().
  void note(query::SelectionNotes notes) { notes_.add(std::move(notes)); }
  /// Keeps the file of listed rows for finish(), which warns if it has changed.
  void note_listed(const Listing& listing, std::uint64_t file_number);

 private:
  using Feed = std::function<void(const query::MatchVisitor&)>;

  PlanResult execute(const Plan& plan, const query::BatchVisitor& visitor) override;
  void list(const Plan& plan, const query::BatchVisitor& visitor, PlanResult& result);
  /// Gives `visitor` the columns, or just the places, of the events that `feed` finds. Returns their number.
  std::uint64_t emit(const Listing& listing, const std::vector<query::RowColumn>& columns, const Feed& feed,
                     const query::BatchVisitor& visitor);
  void note_other_meaning(const std::string& text);
  /// Uses up the notes of which schemas had matches.
  void note_mixed_versions(const Plan& plan);

  query::SelectionNotes notes_;
  EntryRanges listed_files_;
  /// The first notice that another tool could give another answer.
  std::optional<std::string> other_meaning_;
  std::set<std::string> mixed_versions_;
};

}  // namespace skimdex::execute
