#include "rootio/run_task.h"

#include "base/text.h"
#include "column_cache/keys.h"
#include "net/address.h"
#include "profile/read_profile.h"
#include "rootio/branch_titles.h"
#include "rootio/cached_events.h"
#include "rootio/columns.h"
#include "rootio/exports.h"
#include "rootio/histograms.h"
#include "rootio/index_task.h"
#include "rootio/join_tasks.h"
#include "rootio/provenance_objects.h"
#include "rootio/sample/sample_task.h"
#include "rootio/skim/skim_tasks.h"
#include "rootio/source_reader.h"
#include "rootio/survey.h"
#include "sources/sources.h"

namespace skimdex::rootio {
namespace {

bool has_inputs(const ColumnSource& source, std::span<const tag_index::Input> inputs) {
  return std::ranges::all_of(inputs, [&](const tag_index::Input& input) {
    return std::ranges::count(source.columns(), input.name, &ColumnInfo::name) > 0;
  });
}

EntryRanges passing_entries(ColumnSource& source, const std::string& address, const expr::Expr& cut,
                            const EntryRanges& entries, expr::EvaluationIssues& issues) {
  EntryRanges passing;
  tag_index::for_each_batch(source, address, cut, entries, [&](const tag_index::SourceBatch& batch) {
    expr::Evaluator evaluator = batch.evaluator();
    const expr::Flags passed = evaluator.passing(cut);
    issues.add(evaluator.issues());
    for (std::size_t i = 0; i < passed.size(); ++i) {
      const auto entry = static_cast<std::uint64_t>(batch.entries[i]);
      if (passed[i] != 0) add_range(passing, {entry, entry + 1});
    }
  });
  return passing;
}

/// Returns 0 for a file that is gone, which opening it then reports.
std::uint64_t inode_mark_of(const SourceRef& source) {
  return column_cache::settled_status(source.address).value_or(LocalStatus()).inode_mark;
}

tasks::ReadReply read(ColumnSource& source, const tasks::ReadTask& task) {
  const std::uint64_t bytes_before = source.bytes_read();
  tasks::ReadReply reply{.entries = task.entries};
  for (const expr::Expr& cut : task.cuts)
    reply.entries = passing_entries(source, task.source.address, cut, reply.entries, reply.issues);
  if (!task.inputs.empty()) reply.columns = tag_index::read_inputs(source, task.inputs, reply.entries);
  reply.bytes_read = source.bytes_read() - bytes_before;
  return reply;
}

}  // namespace

TaskRunner::OpenTree::OpenTree(const SourceRef& source, const std::string& tree, const tag_index::Additions& additions,
                               std::string purpose, const Heartbeat& heartbeat)
    : file(source, heartbeat), key(std::move(purpose)), columns(file, tree, additions.friends) {}

template <typename Other>
auto TaskRunner::run_one(const Other& task) {
  return rootio::run(task, heartbeat_);
}

tasks::ProfileReply TaskRunner::run_one(const tasks::ProfileTask& task) {
  tasks::ProfileReply reply;
  for (std::size_t i = 0; i < task.count; ++i) reply.profiles.push_back(profile::read_profile(task.texts, i));
  return reply;
}

tasks::SurveyReply TaskRunner::run_one(const tasks::SurveyTask& task) {
  SourceFile file(task.address, heartbeat_, task.recovers);
  return survey(file, task, trusted_, heartbeat_);
}

tasks::IdentifyReply TaskRunner::run_one(const tasks::IdentifyTask& task) {
  tasks::IdentifyReply reply;
  try {
    propagate_read_errors([&] {
      SourceFile file(task.address, heartbeat_, task.recovers || (task.expected && task.expected->is_recovered));
      if (task.expected && file.identified().identity != task.expected->identity)
        fail(ErrorCode::kSourceChanged, "it is not the file that was indexed");
      if (task.depth != tasks::IdentifyTask::Depth::kEnds) {
        using Blocks = tag_index::BlockChecksums::Blocks;
        file.verify(task.expected.value_or(SourceRef()).checksums,
                    task.depth == tasks::IdentifyTask::Depth::kAllBlocks ? Blocks::kAll : Blocks::kKnown);
      }
      reply.source = file.identified();
      reply.has_trees = !file.tree_paths().empty();
    });
  } catch (const Error& error) {
    if (sources::is_fatal_to_run(error)) throw;
    return {.failure = error.what()};
  }
  return reply;
}

tasks::IndexReply TaskRunner::run_one(const tasks::IndexTask& task) {
  return run_index_task(task, options_, trusted_, joined_, heartbeat_, start_item_);
}

tasks::IdScanReply TaskRunner::run_one(const tasks::IdScanTask& task) {
  return scan_ids(task, heartbeat_, start_item_);
}

void TaskRunner::release_joins() {
  if (last_read_ && last_read_->has_joins) last_read_.reset();
  joined_.clear();
}

std::unique_ptr<TaskRunner::OpenTree> TaskRunner::open_tree(const SourceRef& source, const std::string& tree,
                                                            const tag_index::Additions& additions,
                                                            std::span<const tag_index::Input> inputs) {
  if (last_read_) sources::require_unchanged(source);
  std::unique_ptr<OpenTree> open = std::move(last_read_);
  // A file that has been replaced under its stamp is another, and no reader is reused once its plug-in is distrusted.
  const std::uint64_t inode_mark = net::is_remote(source.address) ? 0 : inode_mark_of(source);
  std::string key = encode(source) + encode(inode_mark) + encode(additions) + encode(trusted_) + tree;
  if (!open || open->key != key) {
    open.reset();
    open = std::make_unique<OpenTree>(source, tree, additions, std::move(key), heartbeat_);
  }
  if (!has_inputs(open->columns, inputs) && !std::exchange(open->has_metadata, true)) open->columns.add_from_metadata();
  if (!additions.joins.digest.empty() && !has_inputs(open->columns, inputs) && !std::exchange(open->has_joins, true))
    add_stored_joins(open->columns, additions.joins, joined_);
  // A plug-in is code, and runs only for a task that needs its tags.
  if (!additions.plugins.empty() && !has_inputs(open->columns, inputs) && !std::exchange(open->has_plugins, true))
    open->columns.add_plugins(additions.plugins, trusted_);
  return open;
}

void TaskRunner::put_back(std::unique_ptr<OpenTree> open, const SourceRef& source,
                          const tag_index::Additions& additions) {
  sources::require_unchanged(source);
  // Only local files stay open. A server would have to keep a remote one open for as long as the worker idles.
  const auto is_far = [](const tag_index::Friend& other) { return net::is_on_server(other.source.address); };
  if (!net::is_on_server(source.address) && std::ranges::none_of(additions.friends, is_far))
    last_read_ = std::move(open);
}

tasks::ReadReply TaskRunner::run_one(const tasks::ReadTask& task) {
  std::unique_ptr<OpenTree> open = open_tree(task.source, task.tree, task.additions, task.all_inputs());
  tasks::ReadReply reply;
  {
    const CachedEvents cached(open->file, task.tree, task.cached);
    reply = read(open->columns, task);
  }
  put_back(std::move(open), task.source, task.additions);
  return reply;
}

tasks::StripeReply TaskRunner::run_one(const tasks::StripeTask& task) {
  tasks::StripeReply reply;
  try {
    propagate_read_errors([&] {
      std::unique_ptr<OpenTree> open = open_tree(task.source, task.tree, task.additions, task.inputs);
      const std::uint64_t bytes_before = open->columns.bytes_read();
      reply.written = column_cache::write_stripes(open->columns, task.inputs, task.stripes, task.drafts);
      reply.bytes_read = open->columns.bytes_read() - bytes_before;
      put_back(std::move(open), task.source, task.additions);
    });
  } catch (const Error& error) {
    // Asking a server that has failed again would only take as long again.
    if (sources::is_fatal_to_run(error) || error.code() == ErrorCode::kUnreachable) throw;
    return {};
  }
  return reply;
}

tasks::IdSegmentReply TaskRunner::run_one(const tasks::IdSegmentTask& task) {
  SourceFile file(task.source, heartbeat_);
  EventColumns columns(file, task.settings.tree, task.additions.friends);
  if (!task.additions.plugins.empty()) columns.add_from_metadata();
  columns.add_plugins(task.additions.plugins, trusted_);
  tasks::IdSegmentReply reply{column_cache::write_ids(columns, task.settings, task.entries, task.folder)};
  sources::require_unchanged(task.source);
  return reply;
}

tasks::WriteReply TaskRunner::run_one(const tasks::WriteTask& task) { return rootio::run(task, heartbeat_, unpacked_); }

tasks::Reply TaskRunner::run(const tasks::Assignment& assignment) {
  const tasks::Task& task = assignment.task;
  trusted_ = assignment.trusted;
  options_.cache = {assignment.cache.enabled, assignment.cache.folder, assignment.cache.disk_bytes};
  if (!std::holds_alternative<tasks::ReadTask>(task) && !std::holds_alternative<tasks::StripeTask>(task))
    last_read_.reset();
  // Indexing bypasses the disk cache: it reads each file once, and would only evict blocks that are used again.
  const auto* index = std::get_if<tasks::IndexTask>(&task);
  const bool uses_disk = assignment.cache.enabled && (index == nullptr || index->only_describes) &&
                         !std::holds_alternative<tasks::IdScanTask>(task);
  tasks::Reply reply;
  run_with_block_cache({uses_disk, assignment.cache.folder, assignment.cache.disk_bytes}, [&] {
    reply = std::visit([&](const auto& held) { return tasks::Reply(run_one(held)); }, task);
  });
  return reply;
}

}  // namespace skimdex::rootio
