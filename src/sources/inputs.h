#pragma once

#include "tag_index/records.h"

namespace skimdex {

struct Inputs {
  /// Remote, or absolute with links resolved. Sorted, each once.
  std::vector<std::string> addresses;
  /// Globs and folders that gave no file.
  std::vector<Failure> failures;
  /// The address of each glob and folder that gave some.
  std::vector<std::string> patterns;
  /// Files that were named more than once.
  std::vector<std::string> repeated;
  /// The first few of the files in folders that are not ROOT files, and their number.
  std::vector<std::string> foreign;
  std::uint64_t foreign_count = 0;
  /// A server did not list a glob or folder, which is then the first of the failures.
  bool has_unreachable = false;
};

/// Expands files, folders, globs and "@lists". A file that is missing stays, for its reader to report. An empty list is
/// an error, unless the inputs `are_growing`.
Inputs expand_inputs(const std::vector<std::string>& inputs, bool are_growing = false);

/// A path as datasets record it.
std::string address_of(const std::string& path);

/// Reads the first bytes of a file on a server or in a pack. False if there is none.
bool is_remote_root_file(const std::string& address);

bool has_wildcard(std::string_view path);

/// `name` itself if it is "-" or exists, and else what it matches as a glob, sorted. Throws if that is nothing.
std::vector<std::string> paths_named(const std::string& name);

}  // namespace skimdex
