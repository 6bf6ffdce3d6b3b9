#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "skimdex/cut.h"
#include "skimdex/error.h"
#include "skimdex/run_options.h"

namespace skimdex {

/// A dataset remembers these options. Adding tags later reads only the branches that the new tags need.
struct IndexOptions {
  /// The path of the event tree, or a glob such as "DF_*/O2track" for a tree in many folders. If it is empty, the tree
  /// is found automatically.
  std::string tree;
  /// Globs of the branches to index; `!glob` leaves some out. "@default" is every scalar, every array's length and the
  /// profile's tags, and is what a new dataset gets if none is given. On an existing dataset they add to what it has.
  std::vector<std::string> tags;
  /// Each definition has the form "NAME=EXPRESSION", or "!NAME" to remove one.
  std::vector<std::string> definitions;
  /// The id columns: (event), (run, event) or (run, lumi, event). If none are given, they are found automatically.
  std::vector<std::string> ids;
  /// A profile's name, the path of its file, or "none". If empty, the dataset keeps its profile or detects one.
  std::string profile;
  /// Labels for the inputs of this call, or for all files if there are no inputs. An empty value removes a label.
  Labels labels;
  /// Trees whose entries are the same events: "[NAME:]TREE" in the inputs themselves, or "[NAME:]TREE=FILES".
  std::vector<std::string> friends;
  /// Trees whose entries are matched with the events by their ids, in the same two forms. "!NAME" removes one.
  std::vector<std::string> joins;
  /// Takes what ROOT can recover of inputs that were never closed or are cut short, and labels them `recovered`. It
  /// holds for this call alone.
  bool recover = false;
};

/// An input that could not be indexed. The dataset lacks it, or has only an older state of it.
struct SkippedFile {
  std::string address;
  std::string cause;
};

struct IndexReport {
  std::uint64_t version = 0;
  /// The number of files that this call added or indexed again.
  std::uint64_t files_read = 0;
  /// The compressed bytes of events that were read from those files.
  std::uint64_t bytes_read = 0;
  std::vector<SkippedFile> skipped;
};

/// Adds new files to the dataset in the folder `dataset`, and renews changed ones. An input is a file, a folder, a glob
/// or "@list". With no inputs it also tries again the files that failed. Throws if no file can be read at all.
IndexReport index(const std::string& dataset, const std::vector<std::string>& inputs, const IndexOptions& options = {},
                  const RunOptions& run = {});

struct WatchOptions {
  /// The time between polls. A file is indexed once it is closed, and is unchanged between two polls.
  std::chrono::milliseconds interval = std::chrono::seconds(5);
  /// Called after each commit.
  std::function<void(const IndexReport&)> on_indexed;
};

/// Like index(), but goes on as files appear or change, until `run.cancel` makes it throw.
[[noreturn]] void watch(const std::string& dataset, const std::vector<std::string>& inputs, const IndexOptions& options,
                        const WatchOptions& watching, const RunOptions& run);

}  // namespace skimdex
