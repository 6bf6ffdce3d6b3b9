#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "skimdex/error.h"
#include "skimdex/run_options.h"

namespace skimdex {

/// A dataset remembers these. Changing them reads all its files again.
struct IndexOptions {
  /// The tree of events. Empty finds it.
  std::string tree;
  /// Globs of the branches to index; `!glob` leaves some out. "@default" is every scalar and every array's length, and
  /// is what a new dataset gets if none is given. On an existing dataset they add to what it has.
  std::vector<std::string> tags;
  /// Each is "NAME=EXPRESSION".
  std::vector<std::string> definitions;
  /// The columns of (event), (run, event) or (run, lumi, event). None finds them.
  std::vector<std::string> ids;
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
  std::vector<SkippedFile> skipped;
};

/// Adds new files to the dataset in the folder `dataset`, and renews changed ones. An input is a file, a folder, a glob
/// or "@list". With no inputs it also tries again the files that failed. Throws if no file can be read at all.
IndexReport index(const std::string& dataset, const std::vector<std::string>& inputs, const IndexOptions& options = {},
                  const RunOptions& run = {});

/// Takes files, indexed or failed, out of the next version. Each of `files` is a path or a glob. Returns their number.
std::uint64_t remove_files(const std::string& dataset, const std::vector<std::string>& files);

}  // namespace skimdex
