#include "rootio/run_task.h"

#include "base/checksum.h"
#include "index/conventions.h"
#include "index/indexer.h"
#include "rootio/cached_events.h"
#include "rootio/columns.h"
#include "rootio/exports.h"
#include "rootio/sample/sample_task.h"
#include "rootio/skim/skim_tasks.h"
#include "rootio/tree_info.h"

namespace skimdex {
namespace {

/// Bounds a file's record, however many histograms it holds.
constexpr std::size_t kMostOthersNamed = 64;

FileRecord describe_file(SourceFile& file, const Settings& settings) {
  FileRecord record{.source = file.source(), .identity = file.identity(), .settings = checksum(encode(settings))};
  for (const std::string& path : file.tree_paths()) {
    if (path == settings.tree) {
      record.tree = describe_tree(file, path);
    } else if (is_side_tree(path, settings.tree)) {
      record.side_trees.push_back(describe_tree(file, path));
    } else {
      record.others.push_back(path);
    }
  }
  record.others.insert(record.others.end(), file.other_paths().begin(), file.other_paths().end());
  if (record.others.size() > kMostOthersNamed) {
    record.others.resize(kMostOthersNamed);
    record.others.emplace_back("(further objects)");
  }
  return record;
}

EntryRanges passing_entries(ColumnSource& source, const std::string& address, const Expr& cut,
                            const EntryRanges& entries, Findings& findings) {
  EntryRanges passing;
  for_each_batch(source, address, cut, entries, [&](const SourceBatch& batch) {
    Evaluator evaluator = batch.evaluator();
    const Flags passed = evaluator.passing(cut);
    findings.add(evaluator.findings());
    for (std::size_t i = 0; i < passed.size(); ++i) {
      const auto entry = static_cast<std::uint64_t>(batch.entries[i]);
      if (passed[i] != 0) add_range(passing, {entry, entry + 1});
    }
  });
  return passing;
}

ReadReply read(ColumnSource& source, const ReadTask& task) {
  const std::uint64_t bytes_before = source.bytes_read();
  ReadReply reply{.entries = task.entries};
  for (const Expr& cut : task.cuts)
    reply.entries = passing_entries(source, task.source.address, cut, reply.entries, reply.findings);
  if (!task.inputs.empty()) reply.columns = read_inputs(source, task.inputs, reply.entries);
  reply.bytes_read = source.bytes_read() - bytes_before;
  return reply;
}

}  // namespace

TaskRunner::OpenTree::OpenTree(const ReadTask& task, const Heartbeat& heartbeat)
    : file(task.source, heartbeat), path(task.tree), columns(open_columns(file, path)) {}

template <typename Other>
auto TaskRunner::run_one(const Other& task) {
  return skimdex::run(task, heartbeat_);
}

SurveyReply TaskRunner::run_one(const SurveyTask& task) {
  SourceFile file(task.address, heartbeat_);
  SurveyReply reply{.tree_paths = file.tree_paths()};
  for (const std::string& path :
       task.all_trees || !task.tree.empty() ? file.tree_paths() : event_tree_candidates(file.tree_paths())) {
    if (!task.tree.empty() && path != task.tree) continue;
    reply.trees.push_back({describe_tree(file, path), open_columns(file, path)->columns()});
  }
  return reply;
}

IdentifyReply TaskRunner::run_one(const IdentifyTask& task) {
  try {
    const SourceFile file(task.address, heartbeat_);
    return {file.source().stamp, file.identity(), !file.tree_paths().empty()};
  } catch (const Error& error) {
    return {.failure = error.what()};
  }
}

IndexReply TaskRunner::run_one(const IndexTask& task) {
  const std::unique_ptr<Store> store = open_store(task.dataset);
  Indexer indexer(*store, task.settings, heartbeat_);
  StoredTags stored(*store);
  const auto stored_tags_of = [&](const FileRecord& file) -> StoredTags* {
    const auto known = std::ranges::find(task.known, file.identity, &FileRecord::identity);
    if (known == task.known.end() || known->source.stamp != file.source.stamp) return nullptr;
    stored.turn_to(*known, std::ranges::find(task.schemas, known->schema, &NamedSchema::digest)->schema);
    return &stored;
  };
  IndexReply reply;
  for (std::size_t item = 0; item < task.addresses.size(); ++item) {
    start_item_(item);
    try {
      SourceFile file(task.addresses[item], heartbeat_);
      FileRecord record = describe_file(file, task.settings);
      if (record.tree) {
        const std::unique_ptr<ColumnSource> columns = open_columns(file, task.settings.tree);
        indexer.add(*columns, record, stored_tags_of(record));
        reply.bytes_read += columns->bytes_read();
      }
      if (stamp_of(record.source.address) != record.source.stamp)
        fail(ErrorCode::kFailed, "it changed while it was read");
      reply.files.push_back(std::move(record));
    } catch (const Indexer::WriteError&) {
      throw;
    } catch (const std::exception& error) {
      reply.failures.push_back({task.addresses[item], error.what()});
    }
  }
  indexer.flush();
  reply.segments = indexer.segments();
  for (const auto& [digest, schema] : indexer.schemas()) reply.schemas.push_back({digest, schema});
  return reply;
}

ReadReply TaskRunner::run_one(const ReadTask& task) {
  require_unchanged(task.source);
  // Taken out, so that a reader which has failed is not used again.
  std::unique_ptr<OpenTree> open = std::move(last_read_);
  if (!open || open->path != task.tree || encode(open->file.source()) != encode(task.source)) {
    open.reset();
    open = std::make_unique<OpenTree>(task, heartbeat_);
  }
  ReadReply reply;
  if (!open->file.is_rntuple(task.tree)) {
    const CachedBaskets baskets(open->file, task.tree, task.cached);
    reply = read(*open->columns, task);
  } else if (task.cached.size() == 1 && task.cached[0].entries == task.entries) {
    reply = read(*open_cached_ntuple(task.cached[0], task.tree, heartbeat_), task);
  } else {
    reply = read(*open->columns, task);
  }
  require_unchanged(task.source);
  last_read_ = std::move(open);
  return reply;
}

Reply TaskRunner::run(const Task& task) {
  if (!std::holds_alternative<ReadTask>(task)) last_read_.reset();
  return std::visit([&](const auto& held) { return Reply(run_one(held)); }, task);
}

}  // namespace skimdex
