// A skim runs in two phases. FetchTasks, in parallel, lift the chosen entries that the cache lacks out of the sources.
// One WriteTask for each output then joins those and the cached ones.
#pragma once

#include "cache/cells.h"
#include "tasks/export_messages.h"

namespace skimdex {

struct TreeRequest {
  TreeInfo tree;
  EntryRanges entries;
  /// Absent for all branches, as an RNTuple always has.
  std::optional<BranchNumbers> branches;
  /// Several tasks may get the same `entries`. They then divide them where clusters end, so that they share no basket.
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
  /// For each request.
  std::vector<std::vector<Frame>> frames;
  /// Compressed bytes read from the source.
  std::uint64_t bytes_read = 0;

  SKIMDEX_FIELDS(frames, bytes_read)
};

/// The next entries of an output's tree.
struct SkimPart {
  SourceRef source;
  TreeInfo tree;
  /// An index into WriteTask::trees.
  std::uint32_t output_tree = 0;
  /// Their entries may interleave. One of an RNTuple that has no path stands for the source itself.
  std::vector<Frame> frames;

  SKIMDEX_FIELDS(source, tree, output_tree, frames)
};

/// A tree that stands for all those of its layout.
struct TreeModel {
  SourceRef source;
  TreeInfo tree;
  /// If not empty, the path of a file with the source's Stub, to be read in its place.
  std::string stub;

  SKIMDEX_FIELDS(source, tree, stub)
};

/// The branches of a tree that an output keeps.
struct BranchChoice {
  /// None keeps all. The last that matches a branch decides, and one that starts with `!` leaves it out.
  std::vector<std::string> globs;
  /// Those of `globs` that need not match any branch of these files.
  std::vector<std::string> optional_globs;
  /// The names of columns that are kept unless a glob leaves them out.
  std::vector<std::string> ids;

  SKIMDEX_FIELDS(globs, optional_globs, ids)

  [[nodiscard]] bool keeps_all() const { return globs.empty(); }
};

/// Gets the branches of all its models, and the title and compression of the first.
struct OutputTree {
  std::string path;
  std::vector<TreeModel> models;
  BranchChoice branches;
  /// The paths of the output's trees that ROOT is to know as its friends.
  std::vector<std::string> friends;

  SKIMDEX_FIELDS(path, models, branches, friends)
};

struct StubTask {
  SourceRef source;
  /// Of trees, whose entries are left out, and of other objects.
  std::vector<std::string> paths;

  SKIMDEX_FIELDS(source, paths)
};

/// What ROOT reads of a file to open it and to load some of its objects.
struct Stub {
  std::uint64_t size_bytes = 0;
  /// By their positions.
  std::map<std::uint64_t, std::string> records;

  SKIMDEX_FIELDS(size_bytes, records)
};

struct WriteTask {
  /// The events first, then their friends, then the side trees.
  std::vector<OutputTree> trees;
  /// Only check that the trees can be joined, and fill WriteReply::branches.
  bool plan_only = false;
  /// A scratch file with this many records of SkimPart, in dataset order.
  std::string parts;
  std::uint64_t part_count = 0;
  /// The absolute path of a scratch folder, and the plain name of the file to write in it.
  std::string folder;
  std::string name;
  std::vector<SourceObjects> objects;
  /// The file's bytes then depend neither on the time, nor on the chunks that the events came in.
  bool is_reproducible = false;
  /// Those that unpack and compress. The file's bytes do not depend on it.
  std::uint32_t threads = 1;
  std::optional<TableContents> additions;
  NewProvenance provenance;

  SKIMDEX_FIELDS(trees, plan_only, parts, part_count, folder, name, objects, is_reproducible, threads, additions,
                 provenance)
};

struct WriteReply {
  /// For each model of the events, the branches to fetch.
  std::vector<BranchNumbers> branches;
  std::vector<std::string> notices;
  /// Compressed bytes read from RNTuple sources.
  std::uint64_t bytes_read = 0;
  std::uint64_t bytes_written = 0;

  SKIMDEX_FIELDS(branches, notices, bytes_read, bytes_written)
};

}  // namespace skimdex
