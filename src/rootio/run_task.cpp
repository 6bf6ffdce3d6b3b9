#include "rootio/run_task.h"

#include "base/text.h"
#include "net/address.h"
#include "profile/read_profile.h"
#include "rootio/cached_events.h"
#include "rootio/columns.h"
#include "rootio/exports.h"
#include "rootio/histograms.h"
#include "rootio/index_task.h"
#include "rootio/join_tasks.h"
#include "rootio/matcher_evaluator.h"
#include "rootio/provenance_objects.h"
#include "rootio/sample/sample_task.h"
#include "rootio/skim/skim_tasks.h"
#include "rootio/source_reader.h"
#include "rootio/tree_info.h"
#include "sources/sources.h"
#include "tag_index/conventions.h"

namespace skimdex::rootio {
namespace {

/// Returns the key of an OpenTree. It includes `trusted`, so that no reader is reused once its plug-in is distrusted.
std::string key_of(const tasks::ReadTask& task, const std::vector<std::string>& trusted) {
  return encode(task.source) + encode(task.additions) + encode(trusted) + task.tree;
}

bool has_inputs(const ColumnSource& source, const tasks::ReadTask& task) {
  std::vector<tag_index::Input> inputs = task.inputs;
  for (const expr::Expr& cut : task.cuts) tag_index::add_inputs(cut, inputs);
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

TaskRunner::OpenTree::OpenTree(const tasks::ReadTask& task, std::string purpose, const Heartbeat& heartbeat)
    : file(task.source, heartbeat), key(std::move(purpose)), columns(file, task.tree, task.additions.friends) {}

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
  SourceFile file(task.address, heartbeat_);
  tasks::SurveyReply reply{.tree_paths = file.tree_paths()};
  std::string wanted = task.tree;
  for (std::size_t i = 0; i < task.profiles.size() && !reply.profile; ++i) {
    const tag_index::Profile& profile = task.profiles[i];
    const std::optional<std::string> tree = find_event_tree(profile, file, task.tree);
    if (!task.is_profile_chosen && !(tree && MatcherEvaluator(file, *tree).any_matches(profile.recognisers))) continue;
    reply.profile = i;
    if (wanted.empty() && !profile.trees.empty()) wanted = tree.value_or(profile.trees[0]);
  }
  for (const std::string& path :
       task.all_trees || !wanted.empty() ? file.tree_paths() : tag_index::event_tree_candidates(file.tree_paths())) {
    if (!wanted.empty() && path != wanted) continue;
    const TreeInfo tree = describe_tree(file, path);
    std::vector<tag_index::Friend> friends = task.additions.friends;
    for (tag_index::Friend& other : friends) {
      with_friend_context(other, [&] {
        SourceFile own(other.source.address, heartbeat_);
        describe_friend(other, own, tree.entries);
      });
    }
    EventColumns columns(file, path, friends);
    reply.notices = columns.add_plugins(task.additions.plugins, trusted_);
    reply.trees.push_back({tree, columns.columns()});
  }
  if (std::optional<FoundProvenance> provenance = task.all_trees ? read_provenance(file, "") : std::nullopt) {
    reply.steps = std::move(provenance->steps);
    reply.origins = std::move(provenance->lineage.origins);
  }
  return reply;
}

tasks::IdentifyReply TaskRunner::run_one(const tasks::IdentifyTask& task) {
  tasks::IdentifyReply reply;
  try {
    propagate_read_errors([&] {
      SourceFile file(task.address, heartbeat_);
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
  return run_index_task(task, trusted_, joined_, heartbeat_, start_item_);
}

tasks::IdScanReply TaskRunner::run_one(const tasks::IdScanTask& task) {
  return scan_ids(task, heartbeat_, start_item_);
}

void TaskRunner::release_joins() {
  if (last_read_ && last_read_->has_joins) last_read_.reset();
  joined_.clear();
}

tasks::ReadReply TaskRunner::run_one(const tasks::ReadTask& task) {
  if (last_read_) sources::require_unchanged(task.source);
  // The reader is moved out of the member, so that one which throws is not used again.
  std::unique_ptr<OpenTree> open = std::move(last_read_);
  if (std::string key = key_of(task, trusted_); !open || open->key != key) {
    open.reset();
    open = std::make_unique<OpenTree>(task, std::move(key), heartbeat_);
  }
  if (!task.additions.joins.digest.empty() && !has_inputs(open->columns, task) && !std::exchange(open->has_joins, true))
    add_stored_joins(open->columns, task.additions.joins, joined_);
  // A plug-in is code, and runs only for a task that needs its tags.
  if (!task.additions.plugins.empty() && !has_inputs(open->columns, task) && !std::exchange(open->has_plugins, true)) {
    open->columns.add_plugins(task.additions.plugins, trusted_);
  }
  tasks::ReadReply reply;
  {
    const CachedEvents cached(open->file, task.tree, task.cached);
    reply = read(open->columns, task);
  }
  sources::require_unchanged(task.source);
  // Only local files stay open. A server would have to keep a remote one open for as long as the worker idles.
  const auto is_far = [](const tag_index::Friend& other) { return net::is_on_server(other.source.address); };
  if (!net::is_on_server(task.source.address) && std::ranges::none_of(task.additions.friends, is_far))
    last_read_ = std::move(open);
  return reply;
}

tasks::WriteReply TaskRunner::run_one(const tasks::WriteTask& task) { return rootio::run(task, heartbeat_, unpacked_); }

tasks::Reply TaskRunner::run(const tasks::Assignment& assignment) {
  const tasks::Task& task = assignment.task;
  trusted_ = assignment.trusted;
  if (!std::holds_alternative<tasks::ReadTask>(task)) last_read_.reset();
  // Indexing bypasses the disk cache: it reads each file once, and would only evict blocks that are used again.
  const bool uses_disk = assignment.cache.enabled && !std::holds_alternative<tasks::IndexTask>(task) &&
                         !std::holds_alternative<tasks::IdScanTask>(task);
  tasks::Reply reply;
  run_with_block_cache({uses_disk, assignment.cache.folder, assignment.cache.disk_bytes}, [&] {
    reply = std::visit([&](const auto& held) { return tasks::Reply(run_one(held)); }, task);
  });
  return reply;
}

}  // namespace skimdex::rootio
