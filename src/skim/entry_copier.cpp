#include "skim/entry_copier.h"

#include "query/scope.h"
#include "skim/skim_sources.h"

namespace skimdex::skim {

EntryCopier::EntryCopier(const execute::OpenDataset& dataset, const Cut& scope, std::vector<std::string> operations,
                         const std::vector<std::string>& branches, std::string output, const output::Draft& draft,
                         const RunOptions& run)
    : output_(std::move(output)),
      executor_(execute::Executor::of(dataset, run)),
      plan_(*executor_, skim_sources(executor_->snapshot(), query::Scope(executor_->snapshot(), scope).files()),
            {.branches = branches}, output_) {
  selection_.step = skim_step(executor_->dataset(), scope, {.branches = branches});
  selection_.step.command = "run";
  selection_.step.operations = std::move(operations);
  const query::DatasetShare share = query::share_of_shard(executor_->snapshot(), scope.shard);
  require_unchanged(*executor_, plan_.sources(), share);
  writer_.emplace(*executor_, plan_, std::vector<SkimWriter::Target>{{draft.path(), share, &selection_}}, "", false);
}

void EntryCopier::add(const std::string& address, const EntryRanges& entries) {
  while (plan_.sources().at(source_).source.address != address) ++source_;
  writer_->add(0, source_, entries);
}

void EntryCopier::commit(std::optional<tasks::TableContents> additions, bool has_seen_all) {
  selection_.is_exhaustive = has_seen_all;
  while (additions && std::ranges::count(plan_.trees().trees(), additions->tree, &tasks::OutputTree::path) > 0)
    additions->tree += '_';
  writer_->commit(additions);
  plan_.notify_changes({output_});
  executor_->finish();
}

}  // namespace skimdex::skim
