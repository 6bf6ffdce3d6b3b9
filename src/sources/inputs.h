#pragma once

#include "tag_index/records.h"

namespace skimdex::sources {

struct Inputs {
  /// The files' addresses, sorted and unique. Local paths are absolute, with links resolved.
  std::vector<std::string> addresses;
  /// The globs, folders and packs that matched no file or could not be read.
  std::vector<tag_index::Failure> failures;
  /// The addresses of the globs and folders that matched at least one file.
  std::vector<std::string> patterns;
  /// Files that were named more than once.
  std::vector<std::string> repeated;
  /// The first few non-ROOT files that were found in folders, and the number of all of them.
  std::vector<std::string> non_root_files;
  std::uint64_t non_root_count = 0;
  /// Whether a server could not be reached to list a glob or folder. That failure then comes first in `failures`.
  bool has_unreachable = false;
};

/// Expands files, folders, globs and "@lists". A missing file stays in the result, so that its reader reports it.
/// An empty list is an error unless `allow_empty_lists` is set.
Inputs expand_inputs(const std::vector<std::string>& inputs, bool allow_empty_lists = false);

/// Returns a path in the form that datasets record: remote, or absolute with links resolved.
std::string address_of(const std::string& path);

/// Returns whether a remote or packed file exists and starts with ROOT's magic bytes.
bool is_remote_root_file(const std::string& address);

bool has_wildcard(std::string_view path);

/// Returns `name` itself if it is "-" or exists, and otherwise its sorted matches as a glob. Throws if there are none.
std::vector<std::string> expand_glob(const std::string& name);

}  // namespace skimdex::sources
