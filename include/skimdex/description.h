// The results of `info` and `explain`.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "skimdex/index.h"
#include "skimdex/provenance.h"

namespace skimdex {

struct ColumnDescription {
  std::string name;
  /// The type's name, such as "float", "int32[]", "text", "object" or "opaque".
  std::string type;
  /// What the index holds of the column in every file that has it: "values", "length" or "no". A label has "label".
  std::string tag;
  /// A definition's expression, a label's values, or what an opaque column is.
  std::string note;
  /// The unit and the description come from the profile.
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
  /// This is set only if skimdex wrote the file from a dataset.
  std::optional<Provenance> provenance;
};

struct FileDescription {
  std::uint64_t number = 0;
  std::string address;
  std::uint64_t events = 0;
  std::uint64_t size_bytes = 0;
  Labels labels;
};

/// A group of files that share a sample, a kind and a version. Any of the three may be empty.
struct SampleDescription {
  std::string sample;
  std::string kind;
  std::string version;
  std::uint64_t files = 0;
  std::uint64_t events = 0;
  /// The sum over the original files, traced through any skims and each counted once. It is absent if in doubt.
  std::optional<double> sum_of_weights;
  /// The trees that the weights were summed over.
  std::vector<std::string> weights_from;
  /// Says why the sum is absent although some file has one. Otherwise it is empty.
  std::string doubt;
};

struct PluginDescription {
  std::string path;
  /// Whether this user lets the library at that path run. Absent for a served dataset, whose server decides.
  std::optional<bool> is_trusted;
  /// The SHA-256 of the library that is now at that path, or empty if there is none.
  std::string sha256;
};

struct DatasetInfo {
  TreeDescription tree;
  std::uint64_t files = 0;
  std::uint64_t index_bytes = 0;
  std::vector<std::string> ids;
  /// The profile's name, or empty if the dataset has none.
  std::string profile;
  std::vector<PluginDescription> plugins;
};

struct IndexPreview {
  /// The files that index() would read, and an estimate of what they would add.
  std::uint64_t files = 0;
  std::uint64_t events = 0;
  std::uint64_t index_bytes = 0;
  /// Describes a trial index of a few of those files.
  DatasetInfo trial;
  std::vector<SkippedFile> skipped;
};

/// Estimates what index() would do with the same arguments, without changing the dataset.
IndexPreview preview_index(const std::string& dataset, const std::vector<std::string>& inputs,
                           const IndexOptions& options = {}, const RunOptions& run = {});

struct ProfileFile {
  std::string name;
  /// The path is empty for a built-in profile.
  std::string path;
  std::string yaml;
};

/// Returns the profiles in the order in which they are tried: those in SKIMDEX_PROFILES, then the built-in ones.
std::vector<ProfileFile> known_profiles();

struct Explanation {
  /// An operand of the cut's outermost `&&`. Terms on arrays count as one, since one element must pass them all.
  struct Term {
    std::string text;
    /// The number of events in the files for which the index cannot answer this term.
    std::uint64_t events_unindexed = 0;
    /// Where its branches come from for those events. It may be both.
    bool uses_cache = false;
    bool reads_files = false;
  };

  std::vector<Term> terms;
  std::uint64_t events = 0;
  /// The number of events that pass the indexed terms.
  std::uint64_t candidates = 0;
  /// What must be read to finish the cut.
  std::uint64_t events_to_read = 0;
  std::uint64_t files_to_read = 0;
  std::vector<std::string> branches_to_read;
  /// The vector instructions that scans use on this CPU, such as "AVX2".
  std::string vector_target;
  /// The candidates for which the cache has all that the index lacks, and the branches that it gives for any.
  std::uint64_t events_from_cache = 0;
  std::vector<std::string> branches_from_cache;
};

/// Returns whether `path` is a file that starts with ROOT's magic bytes.
bool is_root_file(const std::string& path);

/// Describes all trees of a ROOT file, or only `tree` if it is given.
std::vector<TreeDescription> inspect(const std::string& file, const std::string& tree = {}, const RunOptions& run = {});

/// Like inspect(), but also returns the file's provenance. See IndexOptions for `recover`.
FileContents describe_file(const std::string& file, const std::string& tree = {}, const RunOptions& run = {},
                           bool recover = false);

}  // namespace skimdex
