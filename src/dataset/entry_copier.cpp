#include "dataset/entry_copier.h"

#include "dataset/copying.h"
#include "dataset/scope.h"

namespace skimdex {
namespace {

SkimStep pipeline_step(const Dataset::State& state, const Cut& scope, const std::vector<std::string>& branches) {
  SkimStep step = skim_step(state, scope, {.branches = branches});
  step.command = "run";
  return step;
}

}  // namespace

NewProvenance provenance_of_table(const Dataset& dataset, const Cut& scope, const std::string& tree, std::uint64_t rows,
                                  bool has_seen_all) {
  const Dataset::State& state = Dataset::State::of(dataset);
  const Snapshot& snapshot = *state.snapshot;
  std::vector<SkimSource> sources = skim_sources(snapshot, Scope(snapshot, scope).files());
  NewProvenance provenance{pipeline_step(state, scope, {}), rows};
  provenance.step.tree = tree;
  provenance.origins =
      SkimHistory(snapshot, sources).origins_for(share_of(snapshot, scope.shard), {.is_exhaustive = has_seen_all});
  for (Origin& origin : provenance.origins) origin.has_side_trees = false;
  return provenance;
}

EntryCopier::EntryCopier(const Dataset& dataset, const Cut& scope, const std::vector<std::string>& branches,
                         std::string output, const Draft& draft, const RunOptions& run)
    : output_(std::move(output)),
      query_(Dataset::State::of(dataset), run),
      plan_(query_, skim_sources(query_.snapshot(), Scope(query_.snapshot(), scope).files()), branches, output_) {
  choosing_.step = pipeline_step(query_.state(), scope, branches);
  const Share share = share_of(query_.snapshot(), scope.shard);
  require_unchanged(query_, Scope(query_.snapshot(), scope).files(), share);
  writer_.emplace(query_, plan_, std::vector<SkimWriter::Target>{{draft.path(), share, &choosing_}}, "", false);
}

void EntryCopier::add(const std::string& address, const EntryRanges& entries) {
  while (plan_.sources().at(source_).source.address != address) ++source_;
  writer_->add(0, source_, entries);
}

void EntryCopier::commit(std::optional<TableContents> additions, bool has_seen_all) {
  choosing_.is_exhaustive = has_seen_all;
  while (additions && std::ranges::count(plan_.trees().trees(), additions->tree, &OutputTree::path) > 0)
    additions->tree += '_';
  writer_->commit(additions);
  plan_.notify_changes({output_});
  query_.finish();
}

}  // namespace skimdex
