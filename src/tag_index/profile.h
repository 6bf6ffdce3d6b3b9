// An experiment's description of its files, as datasets store it. docs/profiles.md says what each part means.
#pragma once

#include "expr/catalog.h"

namespace skimdex {

struct ProfileText {
  std::string name;
  /// Absolute; empty for one that is built in.
  std::string path;
  std::string yaml;

  SKIMDEX_FIELDS(name, path, yaml)
};

/// Something to look for in a file. It fits if all of its parts that are not empty do.
struct Clue {
  /// A regular expression for the file's path.
  std::string path;
  /// Empty for the tree of events.
  std::string tree;
  /// Globs.
  std::vector<std::string> branches;
  /// A cut that the first entry passes.
  std::string condition;
  /// Its value is `text`, else what `expression` gives, else what `path` matches.
  std::string expression;
  std::string text;

  SKIMDEX_FIELDS(path, tree, branches, condition, expression, text)
  bool operator==(const Clue&) const = default;
};

/// Of the branches, definitions and labels that a glob matches.
struct TagNote {
  std::string glob;
  std::string unit;
  std::string description;

  SKIMDEX_FIELDS(glob, unit, description)
  bool operator==(const TagNote&) const = default;
};

struct Plugin {
  std::string path;
  /// Of the library's bytes. Tags are only those of this very build.
  std::string digest;

  SKIMDEX_FIELDS(path, digest)
  bool operator==(const Plugin&) const = default;
};

/// The defaults are those of a dataset with no profile. Lists of trees and objects hold globs.
struct Profile {
  std::string name;
  /// A file is the experiment's if one of these fits.
  std::vector<Clue> signs;
  /// The tree of events is the first of these that a file has.
  std::vector<std::string> trees;
  std::vector<std::string> ids;
  /// What `@default` stands for, beyond scalars and lengths.
  std::vector<std::string> tags;
  std::vector<Definition> definitions;
  std::vector<TagNote> notes;
  std::vector<Plugin> plugins;
  /// The first clue that fits gives the value.
  std::map<std::string, std::vector<Clue>> labels;
  std::vector<Clue> sum_of_weights{{.tree = "Runs", .expression = "genEventSumw"}};

  std::vector<std::string> side_trees{"Runs", "LuminosityBlocks"};
  /// Side trees that every output gets from the files of its events, a pick too.
  std::vector<std::string> needed_trees;
  std::vector<std::string> objects;
  /// Trees that refer to each other by entry number.
  std::vector<std::string> linked_trees;
  std::string warning_if_empty;

  SKIMDEX_FIELDS(name, signs, trees, ids, tags, definitions, notes, plugins, labels, sum_of_weights, side_trees,
                 needed_trees, objects, linked_trees, warning_if_empty)
  bool operator==(const Profile&) const = default;

  /// The last note that matches; a blank one if none does.
  [[nodiscard]] TagNote note_on(const ColumnInfo& column) const {
    TagNote found;
    for (const TagNote& note : notes) {
      if (column_matches(note.glob, column)) found = note;
    }
    return found;
  }
};

}  // namespace skimdex
