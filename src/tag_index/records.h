// What a dataset knows about its files, schemas and segments; docs/format.md specifies the stored forms.
#pragma once

#include "base/checksum.h"
#include "base/source.h"
#include "tag_index/profile.h"
#include "tag_index/provenance.h"

namespace skimdex {

/// In a list of tags, stands for every scalar, every array's length, and the profile's tags.
inline constexpr std::string_view kDefaultTags = "@default";
/// Matches nothing, for a dataset of ids alone.
inline constexpr std::string_view kNoTags = "@none";

/// A tree whose entries are the same events, under the name that its columns start with.
struct FriendRule {
  std::string name;
  std::string tree;
  /// An input, by its absolute path; empty for the file of the events itself.
  std::string files;

  SKIMDEX_FIELDS(name, tree, files)
  bool operator==(const FriendRule&) const = default;
};

/// What `index` was asked for. It holds for the files that later commands add.
struct Settings {
  std::string tree;
  /// Globs, of which the last that matches decides. One that starts with `!` leaves columns out.
  std::vector<std::string> tags;
  /// The profile's come first.
  std::vector<Definition> definitions;
  /// Columns or definitions: none, (event), (run, event) or (run, lumi, event).
  std::vector<std::string> ids;
  Profile profile;
  std::vector<FriendRule> friends;
  /// Whether the user or the profile named the ids. Else they were guessed from their names, and may lack a field.
  bool are_ids_named = false;

  SKIMDEX_FIELDS(tree, tags, definitions, ids, profile, friends)
  SKIMDEX_ADDED_FIELDS(2, are_ids_named)
  bool operator==(const Settings&) const = default;

  /// For FileRecord::settings. Friends are left out, since each file records its own.
  [[nodiscard]] std::uint64_t mark() const {
    return checksum(encode(tree) + encode(tags) + encode(definitions) + encode(ids) + encode(profile));
  }
};

/// How much of a column the index holds.
enum class Holding : std::uint8_t { kAbsent, kNothing, kLength, kValues };

/// The columns of a file's tree, and which of them are tags.
struct Schema {
  std::vector<ColumnInfo> columns;
  std::vector<Holding> holdings;
  /// The keys of the definitions whose values are stored.
  std::vector<std::string> derived;

  SKIMDEX_FIELDS(columns, holdings, derived)
};

/// The stored names of an array's lengths, and of the flags that say where a definition has a value.
std::string length_tag(const ColumnInfo& array);
inline std::string presence_tag(const std::string& derived) { return derived + "?"; }
inline bool is_derived_tag(std::string_view tag) { return tag.starts_with('='); }

struct IdColumn {
  std::string tag;
  Wide least = 0;
  Wide greatest = 0;

  SKIMDEX_FIELDS(tag, least, greatest)
};

struct SegmentInfo {
  std::string name;
  /// The digest of its Schema.
  std::string schema;
  std::uint32_t rows = 0;
  std::uint64_t size_bytes = 0;
  /// What its id table is built on; none if its files lack an id column.
  std::vector<IdColumn> ids;

  SKIMDEX_FIELDS(name, schema, rows, size_bytes, ids)
};

/// The rows of a segment that hold the next entries of a file.
struct Span {
  std::string segment;
  std::uint32_t first_row = 0;
  std::uint32_t rows = 0;

  SKIMDEX_FIELDS(segment, first_row, rows)
  bool operator==(const Span&) const = default;
};

struct Friend {
  std::string name;
  SourceRef source;
  TreeInfo tree;

  SKIMDEX_FIELDS(name, source, tree)
};

/// What adds columns to those of a file's own tree.
struct Additions {
  std::vector<Friend> friends;
  std::vector<Plugin> plugins;

  SKIMDEX_FIELDS(friends, plugins)
};

/// A file's number is its index in the table. A record with no address keeps the number of a file that has left.
struct FileRecord {
  SourceRef source;
  /// The mark of the Settings that it was read with.
  std::uint64_t settings = 0;
  /// Absent if the file has no tree of events.
  std::optional<TreeInfo> tree;
  std::string schema;
  std::vector<Span> spans;
  std::vector<TreeInfo> side_trees;
  /// The paths of the objects that skims copy, and of the trees and objects that they leave out.
  std::vector<std::string> objects;
  std::vector<std::string> others;
  Additions additions;
  /// By the profile, and by the user.
  Labels found_labels;
  Labels given_labels;
  /// Of a file that is no skim.
  std::optional<WeightSum> weights;
  /// Of a skim.
  std::optional<Lineage> lineage;

  SKIMDEX_FIELDS(source, settings, tree, schema, spans, side_trees, objects, others, additions, found_labels,
                 given_labels, weights)
  SKIMDEX_ADDED_FIELDS(2, lineage)

  [[nodiscard]] std::uint64_t entries() const { return tree ? tree->entries : 0; }
  [[nodiscard]] Labels labels() const { return changed(found_labels, given_labels); }

  /// Calls `visitor(source)` for the file, unless it has left, and for each friend in another file.
  template <typename Visitor>
  void for_each_source(const Visitor& visitor) const {
    if (!source.address.empty()) visitor(source);
    for (const Friend& other : additions.friends) {
      if (other.source.address != source.address) visitor(other.source);
    }
  }

  /// Calls `change(source)` for the file, and for every friend.
  template <typename Change>
  void change_sources(const Change& change) {
    change(source);
    for (Friend& other : additions.friends) change(other.source);
  }
};

/// An input that could not be indexed.
struct Failure {
  std::string address;
  std::string cause;
  /// For when it is tried again.
  Labels labels;

  SKIMDEX_FIELDS(address, cause, labels)
};

}  // namespace skimdex
