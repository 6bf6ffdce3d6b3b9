// A skim runs in two phases. FetchTasks, in parallel, copy the selected entries that the cache lacks from the sources.
// Then one WriteTask for each output merges those entries with the cached ones.
#pragma once

#include "base/typed_columns.h"
#include "cache/raw_chunk.h"
#include "tasks/export_messages.h"

namespace skimdex::tasks {

struct TreeRequest {
  TreeInfo tree;
  EntryRanges entries;
  /// The branches to fetch. No value means all branches.
  std::optional<cache::BranchNumbers> branches;
  /// Several tasks may get the same `entries`. Each takes one share, cut at cluster boundaries so no basket is shared.
  std::uint32_t share = 0;
  std::uint32_t shares = 1;

  SKIMDEX_FIELDS(tree, entries, branches, share, shares)
};

struct FetchTask {
  SourceRef source;
  std::vector<TreeRequest> requests;
  /// The absolute path of the scratch file to write.
  std::string batch;

  SKIMDEX_FIELDS(source, requests, batch)
};

struct FetchReply {
  /// One list of frames for each of FetchTask::requests.
  std::vector<std::vector<cache::Frame>> frames;
  /// Compressed bytes read from the source.
  std::uint64_t bytes_read = 0;

  SKIMDEX_FIELDS(frames, bytes_read)
};

/// Entries of one source tree that are appended to an output tree.
struct SkimPart {
  SourceRef source;
  TreeInfo tree;
  /// An index into WriteTask::trees.
  std::uint32_t output_tree = 0;
  /// The frames' entries may interleave. A frame with no path, which is then the only one, stays in the source.
  std::vector<cache::Frame> frames;
  /// If the output tree lies in many folders, its path in the one that gets these entries.
  std::string output_path;

  SKIMDEX_FIELDS(source, tree, output_tree, frames, output_path)

  [[nodiscard]] bool is_in_source() const { return frames.size() == 1 && frames[0].slice.path.empty(); }
};

/// A source tree that represents all trees with the same layout.
struct TreeModel {
  SourceRef source;
  TreeInfo tree;
  /// If not empty, the path of a file with the source's Stub, to be read in its place.
  std::string stub;

  SKIMDEX_FIELDS(source, tree, stub)
};

/// The branches of a tree that an output keeps.
struct BranchChoice {
  /// An empty list keeps all. The last glob that matches a branch decides, and a leading `!` excludes the branch.
  std::vector<std::string> globs;
  /// The members of `globs` that may match no branch of these files without causing an error.
  std::vector<std::string> optional_globs;
  /// The names of the id columns, which are kept unless a glob excludes them.
  std::vector<std::string> ids;

  SKIMDEX_FIELDS(globs, optional_globs, ids)

  [[nodiscard]] bool keeps_all() const { return globs.empty(); }
};

/// Columns that were worked out for an output, with a row for each of its events and no missing values.
struct ComputedColumns {
  std::vector<ColumnForm> forms;
  /// The path of a scratch file that holds `records` records of TypedBatch.
  std::string path;
  std::uint64_t records = 0;
  std::uint64_t rows = 0;

  SKIMDEX_FIELDS(forms, path, records, rows)
};

/// A tree to write. It gets the branches of all its models, and the title and compression of the first model. With no
/// models, it has only computed columns.
struct OutputTree {
  std::string path;
  bool is_rntuple = false;
  std::vector<TreeModel> models;
  BranchChoice branches;
  /// The paths of the other output trees to register as friends of this tree.
  std::vector<std::string> friends;
  ComputedColumns computed;
  /// For a tree in many folders, whose `path` is a glob, this is its path in one of them. Else it is empty.
  std::string example_path;
  /// The other output trees that have the same entries. Those of them that a model has as friends stay friends.
  std::vector<std::string> trees_in_step;
  /// Whether nobody has asked for this tree by name, so that the skim can do without it.
  bool is_optional = false;

  SKIMDEX_FIELDS(path, is_rntuple, models, branches, friends, computed, example_path, trees_in_step, is_optional)
};

struct StubTask {
  SourceRef source;
  /// The paths of the trees and other objects to include. The entries of trees are left out.
  std::vector<std::string> paths;

  SKIMDEX_FIELDS(source, paths)
};

/// The parts of a file that ROOT reads to open it and to load some of its objects.
struct Stub {
  std::uint64_t size_bytes = 0;
  /// The bytes that were read, keyed by their offset in the file.
  std::map<std::uint64_t, std::string> records;

  SKIMDEX_FIELDS(size_bytes, records)
};

struct WriteTask {
  /// The event tree comes first, then its friends, the side trees, and its joins.
  std::vector<OutputTree> trees;
  /// Only check that the trees can be joined, and fill WriteReply::branches and WriteReply::unjoinable.
  bool plan_only = false;
  /// The path of a scratch file that holds `part_count` records of SkimPart, in dataset order.
  std::string parts;
  std::uint64_t part_count = 0;
  /// The absolute path of a scratch folder, and the name of the file to write in it.
  std::string folder;
  std::string name;
  std::vector<SourceObjects> objects;
  /// If set, the file's bytes depend neither on the time nor on how the events were divided into chunks.
  bool is_reproducible = false;
  /// The number of threads that decompress and compress. The file's bytes do not depend on it.
  std::uint32_t threads = 1;
  std::optional<TableContents> additions;
  tag_index::NewProvenance provenance;
  /// A ROOT compression setting, such as 505, for all trees in place of their models' own.
  std::optional<std::uint32_t> compression;
  /// Globs of the objects without which the task fails. Others that cannot be carried give a notice.
  std::vector<std::string> required_objects;
  /// For events in many folders: the rows that each folder gets, in dataset order, and the folders that come again.
  std::vector<FolderTree> folder_runs;
  std::set<std::string> repeated_folders;

  SKIMDEX_FIELDS(trees, plan_only, parts, part_count, folder, name, objects, is_reproducible, threads, additions,
                 provenance, compression, required_objects, folder_runs, repeated_folders)
};

struct WriteReply {
  /// The branches to fetch, for each model of the event tree.
  std::vector<cache::BranchNumbers> branches;
  std::vector<std::string> notices;
  /// Compressed bytes read from the sources, for the parts that stayed in them.
  std::uint64_t bytes_read = 0;
  std::uint64_t bytes_written = 0;
  /// The cause, by their paths, for the optional trees that cannot be written.
  std::map<std::string, std::string> unjoinable;

  SKIMDEX_FIELDS(branches, notices, bytes_read, bytes_written, unjoinable)
};

}  // namespace skimdex::tasks
