#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "skimdex/cut.h"
#include "skimdex/error.h"
#include "skimdex/run_options.h"

namespace skimdex {

/// A dataset remembers these. Adding to them reads only the branches that the new tags need.
struct IndexOptions {
  /// The tree of events. Empty finds it.
  std::string tree;
  /// Globs of the branches to index; `!glob` leaves some out. "@default" is every scalar, every array's length and the
  /// profile's tags, and is what a new dataset gets if none is given. On an existing dataset they add to what it has.
  std::vector<std::string> tags;
  /// Each is "NAME=EXPRESSION".
  std::vector<std::string> definitions;
  /// The columns of (event), (run, event) or (run, lumi, event). None finds them.
  std::vector<std::string> ids;
  /// A profile's name, the path of its file, or "none". Empty recognises one, or keeps what the dataset has.
  std::string profile;
  /// For the inputs of this call alone, or with no inputs for all files. An empty value takes a label away.
  Labels labels;
  /// Trees whose entries are the same events. Each is "[NAME:]TREE" for the inputs' own, or "[NAME:]TREE=FILES".
  std::vector<std::string> friends;
};

/// An input that is not in the dataset, or not as it is now.
struct SkippedFile {
  std::string address;
  std::string cause;
};

struct IndexReport {
  std::uint64_t version = 0;
  /// Files that this call added or renewed.
  std::uint64_t files_read = 0;
  /// Compressed bytes of their events.
  std::uint64_t bytes_read = 0;
  std::vector<SkippedFile> skipped;
};

/// Adds new files to the dataset in the folder `dataset`, and renews changed ones. An input is a file, a folder, a glob
/// or "@list". With no inputs it also tries again the files that failed. Throws if no file can be read at all.
IndexReport index(const std::string& dataset, const std::vector<std::string>& inputs, const IndexOptions& options = {},
                  const RunOptions& run = {});

struct WatchOptions {
  /// Between two looks at the inputs. A file is indexed once it is closed, and the same at two looks.
  std::chrono::milliseconds interval = std::chrono::seconds(5);
  /// Called after each commit.
  std::function<void(const IndexReport&)> on_indexed;
};

/// Like index(), but goes on as files appear or change, until `run.cancel` makes it throw.
[[noreturn]] void watch(const std::string& dataset, const std::vector<std::string>& inputs, const IndexOptions& options,
                        const WatchOptions& watching, const RunOptions& run);

}  // namespace skimdex
