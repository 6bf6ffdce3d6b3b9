// A skim runs in two phases. FetchTasks, in parallel, lift chosen entries out of the sources into batch files. One
// WriteTask then joins the batches into the output.
#pragma once

#include "base/source.h"

namespace skimdex {

/// Places in the list of all branches of a tree, parents first.
using BranchNumbers = std::vector<std::uint32_t>;

struct TreeRequest {
  TreeInfo tree;
  /// An index into WriteTask::trees.
  std::uint32_t output_tree = 0;
  EntryRanges entries;
  /// Absent for all branches.
  std::optional<BranchNumbers> branches;
  /// Several tasks may get the same `entries`. They then divide them where clusters end, so that they share no basket.
  std::uint32_t share = 0;
  std::uint32_t shares = 1;

  SKIMDEX_FIELDS(tree, output_tree, entries, branches, share, shares)
};

struct FetchTask {
  SourceRef source;
  std::vector<TreeRequest> requests;
  /// The absolute path of the batch file to write.
  std::string batch;

  SKIMDEX_FIELDS(source, requests, batch)
};

struct FetchReply {
  /// Compressed bytes read from the source.
  std::uint64_t bytes_read = 0;

  SKIMDEX_FIELDS(bytes_read)
};

/// A tree that stands for all those of its layout.
struct TreeModel {
  SourceRef source;
  TreeInfo tree;

  SKIMDEX_FIELDS(source, tree)
};

/// Gets the branches of all its models, and the path, title and compression of the first.
struct OutputTree {
  std::vector<TreeModel> models;
  /// Globs of the branches to keep; none keeps all.
  std::vector<std::string> branches;

  SKIMDEX_FIELDS(models, branches)
};

struct WriteTask {
  /// The events first, then the side trees.
  std::vector<OutputTree> trees;
  /// Only check that the trees can be joined, and fill WriteReply::branches.
  bool plan_only = false;
  /// Absolute paths, in dataset order.
  std::vector<std::string> batches;
  /// The absolute path of a scratch folder, and the plain name of the file to write in it.
  std::string folder;
  std::string name;

  SKIMDEX_FIELDS(trees, plan_only, batches, folder, name)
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
