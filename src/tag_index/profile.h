// An experiment's description of its files, as datasets store it. docs/profiles.md says what each part means.
#pragma once

#include "expr/catalog.h"

namespace skimdex::tag_index {

struct ProfileText {
  std::string name;
  /// The absolute path of the YAML file. It is empty for a built-in profile.
  std::string path;
  std::string yaml;

  SKIMDEX_FIELDS(name, path, yaml)
};

/// A test on a file, which may also give a value. It matches if all its non-empty parts match.
struct FileMatcher {
  /// A regular expression for the file's path.
  std::string path;
  /// The tree to look in. Empty means the tree of events. In a sum with no `expression`, it names a histogram.
  std::string tree;
  /// Globs for branches that the tree must have.
  std::vector<std::string> branches;
  /// A cut that the first entry must pass.
  std::string condition;
  /// The value of a match is `text`, or else the result of `expression`, or else what `path` matches.
  std::string expression;
  std::string text;

  SKIMDEX_FIELDS(path, tree, branches, condition, expression, text)
  bool operator==(const FileMatcher&) const = default;
};

/// The unit and description of the branches, definitions and labels that a glob matches.
struct TagNote {
  std::string glob;
  std::string unit;
  std::string description;

  SKIMDEX_FIELDS(glob, unit, description)
  bool operator==(const TagNote&) const = default;
};

struct Plugin {
  std::string path;
  /// The digest of the library's bytes. Stored tags are valid only for this exact build.
  std::string digest;

  SKIMDEX_FIELDS(path, digest)
  bool operator==(const Plugin&) const = default;
};

/// The defaults are those of a dataset with no profile. Lists of trees and objects hold globs.
struct Profile {
  std::string name;
  /// A file belongs to the experiment if one of these matches.
  std::vector<FileMatcher> recognisers;
  /// The tree of events is the first of these that a file has.
  std::vector<std::string> trees;
  std::vector<std::string> ids;
  /// What `@default` stands for, beyond scalars and lengths.
  std::vector<std::string> tags;
  std::vector<expr::Definition> definitions;
  std::vector<TagNote> notes;
  std::vector<Plugin> plugins;
  /// For each label, the first matcher that matches gives the value.
  std::map<std::string, std::vector<FileMatcher>> labels;
  std::vector<FileMatcher> sum_of_weights{{.tree = "Runs", .expression = "genEventSumw"}};

  /// Skims carry these trees whole, and these objects, whatever their size or number of entries.
  std::vector<std::string> side_trees{"Runs", "LuminosityBlocks"};
  /// Side trees that every output, even that of `pick`, copies from the files of its events.
  std::vector<std::string> needed_trees;
  std::vector<std::string> objects;
  /// Trees that refer to each other by entry number.
  std::vector<std::string> linked_trees;
  std::string warning_if_empty;
  /// The trees and objects that skims leave out, unless the lists above name them.
  std::vector<std::string> left_out;
  expr::CollectionNames collections;

  SKIMDEX_FIELDS(name, recognisers, trees, ids, tags, definitions, notes, plugins, labels, sum_of_weights, side_trees,
                 needed_trees, objects, linked_trees, warning_if_empty)
  SKIMDEX_ADDED_FIELDS(2, left_out, collections)
  bool operator==(const Profile&) const = default;

  /// Returns the last note that matches the column, or a blank note if none does.
  [[nodiscard]] TagNote note_on(const ColumnInfo& column) const {
    TagNote found;
    for (const TagNote& note : notes) {
      if (expr::column_matches(note.glob, column)) found = note;
    }
    return found;
  }
};

}  // namespace skimdex::tag_index
