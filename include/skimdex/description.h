// What `info` and `explain` tell.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "skimdex/index.h"
#include "skimdex/provenance.h"

namespace skimdex {

struct ColumnDescription {
  std::string name;
  /// Such as "float", "int32[]", "text" or "opaque".
  std::string type;
  /// What the index holds of it in every file that has it: "values", "length" or "no"; or "label".
  std::string tag;
  /// A definition's expression, a label's values, or what an opaque column is.
  std::string note;
  /// From the profile.
  std::string unit;
  std::string description;
};

struct TreeDescription {
  std::string path;
  std::uint64_t events = 0;
  std::vector<ColumnDescription> columns;
};

struct FileContents {
  std::vector<TreeDescription> trees;
  /// Absent unless skimdex wrote the file from a dataset.
  std::optional<Provenance> provenance;
};

struct FileDescription {
  std::uint64_t number = 0;
  std::string address;
  std::uint64_t events = 0;
  std::uint64_t size_bytes = 0;
  Labels labels;
};

/// The files that share a sample, a kind and a version. Each of those may be empty.
struct SampleDescription {
  std::string sample;
  std::string kind;
  std::string version;
  std::uint64_t files = 0;
  std::uint64_t events = 0;
  /// Over the files that the events come from, through any skims, and counting each once. Absent unless it is certain.
  std::optional<double> sum_of_weights;
  /// The trees that it was summed over.
  std::vector<std::string> weights_from;
  /// Why the sum is absent, though some file has one; else empty.
  std::string doubt;
};

struct PluginDescription {
  std::string path;
  /// Whether this user lets the library at that path run. Absent for a served dataset, whose server decides.
  std::optional<bool> is_trusted;
  /// Of the library that is there now; empty if none is.
  std::string sha256;
};

struct DatasetInfo {
  TreeDescription tree;
  std::uint64_t files = 0;
  std::uint64_t index_bytes = 0;
  std::vector<std::string> ids;
  /// Empty if it has none.
  std::string profile;
  std::vector<PluginDescription> plugins;
};

struct IndexPreview {
  /// The files that index() would read, and an estimate of what they would add.
  std::uint64_t files = 0;
  std::uint64_t events = 0;
  std::uint64_t index_bytes = 0;
  /// A trial index of a few of them.
  DatasetInfo trial;
  std::vector<SkippedFile> skipped;
};

/// What index() would do with the same arguments. It leaves the dataset alone.
IndexPreview preview_index(const std::string& dataset, const std::vector<std::string>& inputs,
                           const IndexOptions& options = {}, const RunOptions& run = {});

struct ProfileFile {
  std::string name;
  /// Empty for one that is built in.
  std::string path;
  std::string yaml;
};

/// Those in the folders of SKIMDEX_PROFILES and then the built-in ones, in the order in which they are tried.
std::vector<ProfileFile> known_profiles();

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

/// The same trees, and where the file came from.
FileContents describe_file(const std::string& file, const std::string& tree = {}, const RunOptions& run = {});

}  // namespace skimdex
