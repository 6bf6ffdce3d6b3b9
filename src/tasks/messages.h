// The work that is handed to processes which link ROOT. A task may run twice, and names all that it needs.
#pragma once

#include "column_cache/stripe_writer.h"
#include "tag_index/records.h"
#include "tag_index/source_batch.h"
#include "tasks/export_messages.h"
#include "tasks/join_messages.h"
#include "tasks/sample_messages.h"
#include "tasks/skim_messages.h"

namespace skimdex::tasks {

/// Parses the first `count` of `texts`. Only workers link the YAML parser, which would slow the start of a count.
struct ProfileTask {
  std::vector<tag_index::ProfileText> texts;
  std::uint64_t count = 0;

  SKIMDEX_FIELDS(texts, count)
};

struct ProfileReply {
  std::vector<tag_index::Profile> profiles;

  SKIMDEX_FIELDS(profiles)
};

/// Describes trees of a file: `tree` if it is given, else a profile's, else all or those whose names suit events.
struct SurveyTask {
  std::string address;
  std::string tree;
  bool all_trees = false;
  /// The first profile that recognises the file applies. One that the user chose is the only one, and always applies.
  std::vector<tag_index::Profile> profiles;
  bool is_profile_chosen = false;
  /// The friends and plug-ins of `tree`. Only the name, address and tree path of a friend are filled in.
  tag_index::Additions additions;
  /// See IndexOptions::recover.
  bool recovers = false;

  SKIMDEX_FIELDS(address, tree, all_trees, profiles, is_profile_chosen, additions, recovers)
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
  /// The provenance of a skim. It is read only with SurveyTask::all_trees.
  std::vector<SkimStep> steps;
  std::vector<tag_index::Origin> origins;

  SKIMDEX_FIELDS(tree_paths, trees, profile, notices, steps, origins)
};

/// Opens a file, and reads none of its trees.
struct IdentifyTask {
  /// Which blocks are read, beyond those that opening takes: none, those that `expected` has checksums for, or all.
  enum class Depth : std::uint8_t { kEnds, kKnownBlocks, kAllBlocks };

  std::string address;
  /// If given, the task reports a failure unless the file is this source or a copy of it.
  std::optional<SourceRef> expected;
  Depth depth = Depth::kEnds;
  /// See IndexOptions::recover. An `expected` source that was recovered implies it.
  bool recovers = false;

  SKIMDEX_FIELDS(address, expected, depth, recovers)
};

struct IdentifyReply {
  /// The file as it is now. It does not say where checksums are stored.
  SourceRef source;
  bool has_trees = false;
  /// Says why the file cannot be read or is not the expected one, and is else empty.
  std::string failure;

  SKIMDEX_FIELDS(source, has_trees, failure)
};

struct NamedSchema {
  std::string digest;
  tag_index::Schema schema;

  SKIMDEX_FIELDS(digest, schema)
};

/// Reads files into new segments of a dataset. Its items are the files.
struct IndexTask {
  std::string dataset;
  tag_index::Settings settings;
  std::vector<std::string> addresses;
  /// The friends of each file, filled in as for a SurveyTask.
  std::vector<std::vector<tag_index::Friend>> friends;
  /// The records and schemas of the files that the dataset has already. Their stored tags are not read again.
  std::vector<tag_index::FileRecord> known;
  std::vector<NamedSchema> schemas;
  /// Checksums need each local file to be read whole, which is wasted on an index that one command uses and drops.
  bool records_checksums = true;
  NewMatches matches;
  /// If set, no events are read and nothing is written. The records have no spans, and their schemas no tags.
  bool only_describes = false;
  /// These are answered for each file too, while it is open. Their addresses are not used.
  std::vector<SurveyTask> surveys;
  /// See IndexOptions::recover. A file of `known` that was recovered, and has not changed since, implies it.
  bool recovers = false;

  SKIMDEX_FIELDS(dataset, settings, addresses, friends, known, schemas, records_checksums, matches, only_describes,
                 surveys, recovers)
};

struct AnsweredSurvey {
  /// These are indices into IndexReply::files and IndexTask::surveys.
  std::uint64_t file = 0;
  std::uint64_t survey = 0;
  SurveyReply reply;

  SKIMDEX_FIELDS(file, survey, reply)
};

struct IndexReply {
  std::vector<tag_index::FileRecord> files;
  std::vector<tag_index::Failure> failures;
  std::vector<tag_index::SegmentInfo> segments;
  std::vector<NamedSchema> schemas;
  std::uint64_t bytes_read = 0;
  std::vector<AnsweredSurvey> surveys;

  SKIMDEX_FIELDS(files, failures, segments, schemas, bytes_read, surveys)
};

struct CachedEvents {
  /// A compressed chunk of the cache.
  std::string chunk;
  EntryRanges entries;

  SKIMDEX_FIELDS(chunk, entries)
};

/// Keeps the entries that pass each of `cuts` in turn, and reads `inputs` for them.
struct ReadTask {
  /// A task with cuts ends at the next multiple of this. That is long enough that few baskets are read twice.
  static constexpr std::uint64_t kMaxEntriesForCuts = 1 << 20;

  SourceRef source;
  std::string tree;
  tag_index::Additions additions;
  EntryRanges entries;
  std::vector<expr::Expr> cuts;
  std::vector<tag_index::Input> inputs;
  /// Those of `entries` that the cache holds, and that therefore need not be read.
  std::vector<CachedEvents> cached;

  /// If not empty, the worker sums up the columns as this says, and returns the sums in their place. It holds an
  /// encoded FillWork, which is defined above this part.
  std::string fill_work;

  SKIMDEX_FIELDS(source, tree, additions, entries, cuts, inputs, cached, fill_work)

  /// Returns `inputs`, and those of the cuts.
  [[nodiscard]] std::vector<tag_index::Input> all_inputs() const {
    std::vector<tag_index::Input> all = inputs;
    for (const expr::Expr& cut : cuts) tag_index::add_inputs(cut, all);
    return all;
  }
};

struct ReadReply {
  EntryRanges entries;
  std::vector<ColumnData> columns;
  expr::EvaluationIssues issues;
  std::uint64_t bytes_read = 0;

  /// The encoded states of the sinks of ReadTask::fill_work.
  std::string sums;
  SKIMDEX_FIELDS(entries, columns, issues, bytes_read, sums)
};

/// Reads whole stripes of columns for the cache; see column_cache::write_stripes(). A file that turns out damaged gives
/// none, since the damage may lie in entries that nobody asks for.
struct StripeTask {
  SourceRef source;
  std::string tree;
  tag_index::Additions additions;
  EntryRanges stripes;
  std::vector<tag_index::Input> inputs;
  column_cache::DraftPlace drafts;

  SKIMDEX_FIELDS(source, tree, additions, stripes, inputs, drafts)
};

struct StripeReply {
  column_cache::WrittenStripes written;
  std::uint64_t bytes_read = 0;

  SKIMDEX_FIELDS(written, bytes_read)
};

/// Indexes the ids of some entries of a file that is read directly; see column_cache::write_ids().
struct IdSegmentTask {
  SourceRef source;
  tag_index::Settings settings;
  tag_index::Additions additions;
  EntryRange entries;
  std::string folder;

  SKIMDEX_FIELDS(source, settings, additions, entries, folder)
};

struct IdSegmentReply {
  Slice segment;

  SKIMDEX_FIELDS(segment)
};

/// Where a task stands in a graph of Dask's.
struct GraphPlace {
  /// One output of the task that has this name.
  struct Input {
    std::uint64_t name = 0;
    std::uint64_t output = 0;

    SKIMDEX_FIELDS(name, output)
  };

  /// Tasks that have the same one go to the same worker, whose cache may have their columns. It is 0 for any worker.
  std::uint64_t affinity = 0;
  /// A task with outputs has a random name, and gives the client no answer. The cluster holds its outputs, and exactly
  /// one later task must take each.
  std::uint64_t name = 0;
  std::uint64_t outputs = 0;
  std::vector<Input> inputs;

  SKIMDEX_FIELDS(affinity, name, outputs, inputs)
};

/// A Dask worker's share of the work on a dataset. execute/dask_work.h defines what the encoded fields hold.
struct DatasetTask {
  std::string subject;
  std::string work;
  GraphPlace place;
  bool reads_grid = false;
  /// The worker fills in the outputs that `place` names.
  std::vector<std::string> inputs;

  SKIMDEX_FIELDS(subject, work, place, reads_grid, inputs)
};

struct DatasetReply {
  std::string answer;
  std::vector<std::string> outputs;

  SKIMDEX_FIELDS(answer, outputs)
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

/// Reads the titles of a tree's branches, which a dataset does not store.
struct TitlesTask {
  SourceRef source;
  std::string tree;

  SKIMDEX_FIELDS(source, tree)
};

struct TitlesReply {
  /// Branches whose title only spells out their name and type are left out.
  std::map<std::string, std::string> by_branch;

  SKIMDEX_FIELDS(by_branch)
};

/// Reads a histogram of a ROOT file, as a table to look values up in.
struct LookupTask {
  std::string address;
  std::string path;

  SKIMDEX_FIELDS(address, path)
};

struct LookupReply {
  std::vector<HistogramAxis> axes;
  /// These are as in expr::LookupTable.
  std::vector<double> values;
  std::vector<double> errors;

  SKIMDEX_FIELDS(axes, values, errors)
};

using Task = std::variant<ProfileTask, SurveyTask, IdentifyTask, IndexTask, ReadTask, FetchTask, WriteTask, SampleTask,
                          EntryListTask, HistogramTask, BossTagTask, StubTask, DatasetTask, TableTask, ToolkitTask,
                          LookupTask, StepsTask, JoinedFileTask, IdScanTask, StripeTask, IdSegmentTask, TitlesTask>;
using Reply = std::variant<ProfileReply, SurveyReply, IdentifyReply, IndexReply, ReadReply, FetchReply, WriteReply,
                           SampleReply, ExportReply, Stub, DatasetReply, ToolkitReply, LookupReply, StepsReply,
                           JoinedFileReply, IdScanReply, StripeReply, IdSegmentReply, TitlesReply>;

/// The fields of CacheOptions that a worker needs.
struct BlockCachePlace {
  bool enabled = false;
  std::string folder;
  std::optional<std::uint64_t> disk_bytes;

  SKIMDEX_FIELDS(enabled, folder, disk_bytes)
};

/// What a worker is sent.
struct Assignment {
  Task task;
  /// A random id, which each of the worker's messages about the task repeats.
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

  /// The id of the Assignment, or empty before the first task.
  std::string task_id;
  News news;

  SKIMDEX_FIELDS(task_id, news)
};

}  // namespace skimdex::tasks
