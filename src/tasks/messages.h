// The work that is handed to processes which link ROOT. A task may run twice, and names all that it needs.
#pragma once

#include "tag_index/records.h"
#include "tag_index/source_batch.h"
#include "tasks/export_messages.h"
#include "tasks/sample_messages.h"
#include "tasks/skim_messages.h"

namespace skimdex {

/// Reads the first `count` of `texts`. Only workers link the reader of YAML, which would slow the start of a count.
struct ProfileTask {
  std::vector<ProfileText> texts;
  std::uint64_t count = 0;

  SKIMDEX_FIELDS(texts, count)
};

struct ProfileReply {
  std::vector<Profile> profiles;

  SKIMDEX_FIELDS(profiles)
};

/// Describes trees of a file: `tree` if it is given, else a profile's, else all or those whose names suit events.
struct SurveyTask {
  std::string address;
  std::string tree;
  bool all_trees = false;
  /// The first that recognises the file applies. A chosen one, which is then the only one, applies anyway.
  std::vector<Profile> profiles;
  bool is_profile_chosen = false;
  /// To `tree`. Of a friend only the name, the address and the tree's path are known.
  Additions additions;

  SKIMDEX_FIELDS(address, tree, all_trees, profiles, is_profile_chosen, additions)
};

struct TreeSurvey {
  TreeInfo tree;
  std::vector<ColumnInfo> columns;

  SKIMDEX_FIELDS(tree, columns)
};

struct SurveyReply {
  std::vector<std::string> tree_paths;
  std::vector<TreeSurvey> trees;
  /// An index into SurveyTask::profiles.
  std::optional<std::uint64_t> profile;
  std::vector<std::string> notices;
  /// Of a skim, with SurveyTask::all_trees.
  std::vector<SkimStep> steps;
  std::vector<Origin> origins;

  SKIMDEX_FIELDS(tree_paths, trees, profile, notices, steps, origins)
};

/// Opens a file, and reads none of its trees.
struct IdentifyTask {
  /// Which blocks are read, beyond those that opening takes: none, those that `expected` has checksums for, or all.
  enum class Depth : std::uint8_t { kEnds, kKnownBlocks, kAllBlocks };

  std::string address;
  /// If given, it is a failure unless the file is this one or a copy of it.
  std::optional<SourceRef> expected;
  Depth depth = Depth::kEnds;

  SKIMDEX_FIELDS(address, expected, depth)
};

struct IdentifyReply {
  /// As it is now, with no place of checksums.
  SourceRef source;
  bool has_trees = false;
  /// Why it cannot be read, or is not the expected one, if so.
  std::string failure;

  SKIMDEX_FIELDS(source, has_trees, failure)
};

struct NamedSchema {
  std::string digest;
  Schema schema;

  SKIMDEX_FIELDS(digest, schema)
};

/// Reads files into new segments of a dataset. Its items are the files.
struct IndexTask {
  std::string dataset;
  Settings settings;
  std::vector<std::string> addresses;
  /// For each file, as in SurveyTask.
  std::vector<std::vector<Friend>> friends;
  /// Those of the files that the dataset has already, with their schemas. Their stored tags are not read again.
  std::vector<FileRecord> known;
  std::vector<NamedSchema> schemas;
  /// It takes reading each local file whole, which would gain nothing for an index that is used at once and once.
  bool records_checksums = true;

  SKIMDEX_FIELDS(dataset, settings, addresses, friends, known, schemas, records_checksums)
};

struct IndexReply {
  std::vector<FileRecord> files;
  std::vector<Failure> failures;
  std::vector<SegmentInfo> segments;
  std::vector<NamedSchema> schemas;
  std::uint64_t bytes_read = 0;

  SKIMDEX_FIELDS(files, failures, segments, schemas, bytes_read)
};

struct CachedEvents {
  /// Packed.
  std::string chunk;
  EntryRanges entries;

  SKIMDEX_FIELDS(chunk, entries)
};

/// Keeps the entries that pass each of `cuts` in turn, and reads `inputs` for them.
struct ReadTask {
  SourceRef source;
  std::string tree;
  Additions additions;
  EntryRanges entries;
  std::vector<Expr> cuts;
  std::vector<Input> inputs;
  /// Some of `entries`, which then need not be read.
  std::vector<CachedEvents> cached;

  SKIMDEX_FIELDS(source, tree, additions, entries, cuts, inputs, cached)
};

struct ReadReply {
  EntryRanges entries;
  std::vector<ColumnData> columns;
  EvaluationIssues issues;
  std::uint64_t bytes_read = 0;

  SKIMDEX_FIELDS(entries, columns, issues, bytes_read)
};

/// Work on the index, which only the part `dataset` can read.
struct DatasetTask {
  std::string subject;
  std::string work;

  SKIMDEX_FIELDS(subject, work)
};

struct DatasetReply {
  std::string answer;

  SKIMDEX_FIELDS(answer)
};

/// See tasks/toolkit.h.
struct ToolkitTask {
  std::string toolkit;
  std::string work;

  SKIMDEX_FIELDS(toolkit, work)
};

struct ToolkitReply {
  std::string answer;

  SKIMDEX_FIELDS(answer)
};

using Task = std::variant<ProfileTask, SurveyTask, IdentifyTask, IndexTask, ReadTask, FetchTask, WriteTask, SampleTask,
                          EntryListTask, HistogramTask, BossTagTask, StubTask, DatasetTask, TableTask, ToolkitTask>;
using Reply = std::variant<ProfileReply, SurveyReply, IdentifyReply, IndexReply, ReadReply, FetchReply, WriteReply,
                           SampleReply, ExportReply, Stub, DatasetReply, ToolkitReply>;

/// As in CacheOptions.
struct BlockCachePlace {
  bool enabled = false;
  std::string folder;
  std::optional<std::uint64_t> disk_bytes;

  SKIMDEX_FIELDS(enabled, folder, disk_bytes)
};

/// What a worker is sent.
struct Assignment {
  Task task;
  /// Random. Whatever the worker says of the task repeats it.
  std::string id;
  BlockCachePlace cache;
  /// The SHA-256 of each plug-in that may run.
  std::vector<std::string> trusted;

  SKIMDEX_FIELDS(task, id, cache, trusted)
};

/// The worker is alive, and at this item of its task. A worker's first message is one too.
struct Progress {
  std::uint64_t item = 0;

  SKIMDEX_FIELDS(item)
};

struct TaskError {
  ErrorCode code = ErrorCode::kFailed;
  std::string message;

  SKIMDEX_FIELDS(code, message)
};

struct WorkerMessage {
  using News = std::variant<Progress, Reply, TaskError>;

  /// Assignment::id; empty before the first task.
  std::string task_id;
  News news;

  SKIMDEX_FIELDS(task_id, news)
};

}  // namespace skimdex
