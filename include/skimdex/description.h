// What `info` and `explain` tell.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "skimdex/index.h"

namespace skimdex {

struct ColumnDescription {
  std::string name;
  /// Such as "float", "int32[]", "text" or "opaque".
  std::string type;
  /// What the index holds of it in every file that has it: "values", "length" or "no".
  std::string tag;
  /// A definition's expression, or what an opaque column is.
  std::string note;
};

struct TreeDescription {
  std::string path;
  std::uint64_t events = 0;
  std::vector<ColumnDescription> columns;
};

struct FileDescription {
  std::uint64_t number = 0;
  std::string address;
  std::uint64_t events = 0;
  std::uint64_t size_bytes = 0;
};

struct DatasetInfo {
  TreeDescription tree;
  std::uint64_t files = 0;
  std::uint64_t index_bytes = 0;
  std::vector<std::string> ids;
};

struct Explanation {
  /// An operand of the cut's outermost `&&`. Terms on arrays count as one, since one element must pass them all.
  struct Term {
    std::string text;
    /// The events of the files in which the index cannot answer it.
    std::uint64_t events_unindexed = 0;
  };

  std::vector<Term> terms;
  std::uint64_t events = 0;
  /// The events that the indexed terms leave.
  std::uint64_t candidates = 0;
  /// What must be read to finish the cut.
  std::uint64_t events_to_read = 0;
  std::uint64_t files_to_read = 0;
  std::vector<std::string> branches_to_read;
  /// The vector instructions that scans use on this CPU, such as "AVX2".
  std::string vector_target;
};

/// Whether `path` is a file that starts as ROOT files do.
bool is_root_file(const std::string& path);

/// The trees of a ROOT file: all, or the one named.
std::vector<TreeDescription> inspect(const std::string& file, const std::string& tree = {}, const RunOptions& run = {});

}  // namespace skimdex
