#include "rootio/run_task.h"

#include "base/text.h"
#include "index/conventions.h"
#include "index/indexer.h"
#include "net/address.h"
#include "profile/read_profile.h"
#include "rootio/cached_events.h"
#include "rootio/clue_reader.h"
#include "rootio/columns.h"
#include "rootio/exports.h"
#include "rootio/remote_source.h"
#include "rootio/sample/sample_task.h"
#include "rootio/skim/skim_tasks.h"
#include "rootio/tree_info.h"

namespace skimdex {
namespace {

/// Bounds a file's record, however many histograms it holds.
constexpr std::size_t kMostOthersNamed = 64;

FileRecord describe_file(SourceFile& file, const Settings& settings, std::vector<Friend> friends) {
  const Profile& profile = settings.profile;
  FileRecord record{
      .source = file.source(), .identity = file.identity(), .additions = {std::move(friends), profile.plugins}};
  for (const std::string& path : file.tree_paths()) {
    const auto is_this = [&](const Friend& other) {
      return other.source.address == record.source.address && other.tree.path == path;
    };
    if (path == settings.tree) {
      record.tree = describe_tree(file, path);
    } else if (std::ranges::any_of(record.additions.friends, is_this)) {
      continue;
    } else if (any_glob_matches(profile.side_trees, path) || any_glob_matches(profile.needed_trees, path)) {
      record.side_trees.push_back(describe_tree(file, path));
    } else {
      record.others.push_back(path);
    }
  }
  if (!record.tree) record.additions = {};
  for (Friend& other : record.additions.friends) describe_friend(other, record.entries(), [&] { file.beat(); });
  for (const std::string& path : file.other_paths()) {
    (any_glob_matches(profile.objects, path) ? record.objects : record.others).push_back(path);
  }
  if (record.others.size() > kMostOthersNamed) {
    record.others.resize(kMostOthersNamed);
    record.others.emplace_back("(further objects)");
  }
  return record;
}

void add_clues(SourceFile& file, ColumnSource* events, const Settings& settings, FileRecord& record) {
  ClueReader clues(file, settings.tree, events);
  for (const auto& [name, ways] : settings.profile.labels) {
    record.found_labels = changed(std::move(record.found_labels), {{name, clues.value(ways)}});
  }
  record.weights = clues.sum(settings.profile.sum_of_weights);
}

/// Whether all that added columns to `before` is still the same in `now`.
bool keeps_additions(const Additions& before, const Additions& now) {
  const auto keeps = [](const auto& some, const auto& all) {
    return std::ranges::all_of(some, [&](const auto& one) {
      return std::ranges::any_of(all, [&](const auto& other) { return encode(one) == encode(other); });
    });
  };
  return keeps(before.friends, now.friends) && keeps(before.plugins, now.plugins);
}

std::string key_of(const ReadTask& task) { return encode(task.source) + encode(task.additions) + task.tree; }

bool has_inputs(const ColumnSource& source, const ReadTask& task) {
  std::vector<Input> inputs = task.inputs;
  for (const Expr& cut : task.cuts) add_inputs(cut, inputs);
  return std::ranges::all_of(inputs, [&](const Input& input) {
    return std::ranges::count(source.columns(), input.name, &ColumnInfo::name) > 0;
  });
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
    : file(task.source, heartbeat), key(key_of(task)), columns(file, task.tree, task.additions.friends) {}

template <typename Other>
auto TaskRunner::run_one(const Other& task) {
  return skimdex::run(task, heartbeat_);
}

ProfileReply TaskRunner::run_one(const ProfileTask& task) {
  ProfileReply reply;
  for (std::size_t i = 0; i < task.count; ++i) reply.profiles.push_back(read_profile(task.texts, i));
  return reply;
}

SurveyReply TaskRunner::run_one(const SurveyTask& task) {
  SourceFile file(task.address, heartbeat_);
  SurveyReply reply{.tree_paths = file.tree_paths()};
  std::string wanted = task.tree;
  for (std::size_t i = 0; i < task.profiles.size() && !reply.profile; ++i) {
    const Profile& profile = task.profiles[i];
    const std::optional<std::string> tree = tree_for(profile, file, task.tree);
    if (!task.is_profile_chosen && !(tree && ClueReader(file, *tree).any_fits(profile.signs))) continue;
    reply.profile = i;
    if (wanted.empty() && !profile.trees.empty()) wanted = tree.value_or(profile.trees[0]);
  }
  for (const std::string& path :
       task.all_trees || !wanted.empty() ? file.tree_paths() : event_tree_candidates(file.tree_paths())) {
    if (!wanted.empty() && path != wanted) continue;
    const TreeInfo tree = describe_tree(file, path);
    std::vector<Friend> friends = task.additions.friends;
    for (Friend& other : friends) describe_friend(other, tree.entries, heartbeat_);
    EventColumns columns(file, path, friends);
    reply.notices = columns.add_plugins(task.additions.plugins);
    reply.trees.push_back({tree, columns.columns()});
  }
  return reply;
}

IdentifyReply TaskRunner::run_one(const IdentifyTask& task) {
  IdentifyReply reply;
  try {
    minding_remote_reads([&] {
      const SourceFile file(task.address, heartbeat_);
      reply = {file.source().stamp, file.identity(), !file.tree_paths().empty()};
    });
  } catch (const Error& error) {
    if (ends_run(error)) throw;
    return {.failure = error.what()};
  }
  return reply;
}

IndexReply TaskRunner::run_one(const IndexTask& task) {
  const std::unique_ptr<Store> store = open_store(task.dataset);
  Indexer indexer(*store, task.settings, heartbeat_);
  StoredTags stored(*store);
  const auto stored_tags_of = [&](const FileRecord& file) -> StoredTags* {
    const auto known = std::ranges::find(task.known, file.identity, &FileRecord::identity);
    if (known == task.known.end() || known->source.stamp != file.source.stamp) return nullptr;
    if (!keeps_additions(known->additions, file.additions)) return nullptr;
    stored.turn_to(*known, std::ranges::find(task.schemas, known->schema, &NamedSchema::digest)->schema);
    return &stored;
  };
  const std::uint64_t mark = task.settings.mark();
  IndexReply reply;
  const auto read_file = [&](std::size_t item) {
    SourceFile file(task.addresses[item], heartbeat_);
    FileRecord record = describe_file(file, task.settings, task.friends.at(item));
    record.settings = mark;
    if (record.tree) {
      EventColumns columns(file, task.settings.tree, record.additions.friends);
      columns.require_same_ids(task.settings.ids);
      columns.add_plugins(record.additions.plugins);
      add_clues(file, &columns, task.settings, record);
      indexer.add(columns, record, stored_tags_of(record));
      reply.bytes_read += columns.bytes_read();
    } else {
      add_clues(file, nullptr, task.settings, record);
    }
    return record;
  };
  for (std::size_t item = 0; item < task.addresses.size(); ++item) {
    start_item_(item);
    std::exception_ptr write_error;
    try {
      FileRecord record;
      minding_remote_reads([&] {
        try {
          record = read_file(item);
        } catch (const Indexer::WriteError&) {
          write_error = std::current_exception();
          throw;
        }
      });
      if (source_stamp(record.source.address) != record.source.stamp)
        fail(ErrorCode::kFailed, "it changed while it was read");
      reply.files.push_back(std::move(record));
    } catch (const std::exception& error) {
      // The indexer is of no more use then, even if a read has failed too.
      if (write_error) std::rethrow_exception(write_error);
      if (const auto* own = dynamic_cast<const Error*>(&error); own != nullptr && ends_run(*own)) throw;
      reply.failures.push_back({task.addresses[item], error.what()});
    }
  }
  indexer.flush();
  reply.segments = indexer.segments();
  for (const auto& [digest, schema] : indexer.schemas()) reply.schemas.push_back({digest, schema});
  return reply;
}

ReadReply TaskRunner::run_one(const ReadTask& task) {
  if (last_read_) require_unchanged(task.source);
  // Taken out, so that a reader which has failed is not used again.
  std::unique_ptr<OpenTree> open = std::move(last_read_);
  if (!open || open->key != key_of(task)) {
    open.reset();
    open = std::make_unique<OpenTree>(task, heartbeat_);
  }
  // A plug-in is code, and runs only for a task that needs its tags.
  if (!task.additions.plugins.empty() && !has_inputs(open->columns, task) && !std::exchange(open->has_plugins, true)) {
    open->columns.add_plugins(task.additions.plugins);
  }
  const bool has_only_own_columns = task.additions.friends.empty() && !open->has_plugins;
  ReadReply reply;
  if (!open->file.is_rntuple(task.tree)) {
    const CachedBaskets baskets(open->file, task.tree, task.cached);
    reply = read(open->columns, task);
  } else if (has_only_own_columns && task.cached.size() == 1 && task.cached[0].entries == task.entries) {
    reply = read(*open_cached_ntuple(task.cached[0], task.tree, heartbeat_), task);
  } else {
    reply = read(open->columns, task);
  }
  require_unchanged(task.source);
  // A server counts open files, and would have to keep this one for as long as the worker idles.
  const auto is_far = [](const Friend& other) { return is_on_server(other.source.address); };
  if (!is_on_server(task.source.address) && std::ranges::none_of(task.additions.friends, is_far))
    last_read_ = std::move(open);
  return reply;
}

WriteReply TaskRunner::run_one(const WriteTask& task) { return skimdex::run(task, heartbeat_, unpacked_); }

Reply TaskRunner::run(const Assignment& assignment) {
  const Task& task = assignment.task;
  if (!std::holds_alternative<ReadTask>(task)) last_read_.reset();
  // Indexing reads each file once, and would only push out what is used again.
  const bool uses_disk = assignment.cache.enabled && !std::holds_alternative<IndexTask>(task);
  Reply reply;
  run_with_block_cache({uses_disk, assignment.cache.folder, assignment.cache.disk_bytes},
                       [&] { reply = std::visit([&](const auto& held) { return Reply(run_one(held)); }, task); });
  return reply;
}

}  // namespace skimdex
