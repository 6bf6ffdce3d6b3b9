// What a dataset knows about its files, schemas and segments; docs/format.md specifies the stored forms.
#pragma once

#include "base/checksum.h"
#include "base/source.h"
#include "tag_index/profile.h"
#include "tag_index/provenance.h"

namespace skimdex::tag_index {

/// In a list of tags, this stands for every scalar, every array's length, and the profile's tags.
inline constexpr std::string_view kDefaultTags = "@default";
/// This matches no column, for a dataset that indexes only ids.
inline constexpr std::string_view kNoTags = "@none";

/// Describes a friend tree, whose entries are the same events. `name` is the prefix of its columns.
struct FriendRule {
  std::string name;
  std::string tree;
  /// The absolute path of the input that holds the tree. Empty means the file of the events itself.
  std::string files;

  SKIMDEX_FIELDS(name, tree, files)
  bool operator==(const FriendRule&) const = default;
};

struct JoinedFile {
  /// Its ChecksumLocation::dataset is empty. Join::sources_in() fills that in.
  SourceRef source;
  std::uint64_t entries = 0;

  SKIMDEX_FIELDS(source, entries)
};

/// A tree whose entries are matched with the events by their ids. The match of an event is a tag.
struct Join {
  /// These columns are added to the tree's: whether the tree has the event, and its entry, counted through all `files`.
  static constexpr const char* kFoundColumn = "found";
  static constexpr const char* kEntryColumn = "joined_entry";

  FriendRule rule;
  std::vector<JoinedFile> files;
  /// The columns that all files have, without the join's name.
  std::vector<ColumnInfo> columns;
  /// Whether the files are skims, whose own column `found` tells the entries that were matched from blank ones.
  bool has_blank_entries = false;

  SKIMDEX_FIELDS(rule, files, columns, has_blank_entries)
  bool operator==(const Join& other) const { return encode(*this) == encode(other); }

  /// Returns the full name of one of its columns.
  [[nodiscard]] std::string name_of(std::string_view column) const { return fmt::format("{}.{}", rule.name, column); }
  /// Returns a digest of all that its matches and values depend on. It stays the same when files move.
  [[nodiscard]] std::string content_digest() const;
  /// Returns its files as sources that can be read and checked, given the address of its dataset.
  [[nodiscard]] std::vector<SourceRef> sources_in(const std::string& dataset) const;
  /// Returns `columns` with kFoundColumn and kEntryColumn after them, all with their full names.
  [[nodiscard]] std::vector<ColumnInfo> event_columns() const;
};

/// The options that `index` was given. They also apply to the files that later commands add.
struct Settings {
  std::string tree;
  /// Globs that choose the tags. The last match decides, and a glob that starts with `!` excludes columns.
  std::vector<std::string> tags;
  /// The profile's definitions come before the user's.
  std::vector<expr::Definition> definitions;
  /// The columns or definitions that identify an event: none, (event), (run, event) or (run, lumi, event).
  std::vector<std::string> ids;
  Profile profile;
  std::vector<FriendRule> friends;
  /// Whether the user or the profile named the ids. Else they were guessed from their names, and may lack a field.
  bool are_ids_named = false;
  std::vector<Join> joins;

  SKIMDEX_FIELDS(tree, tags, definitions, ids, profile, friends)
  SKIMDEX_ADDED_FIELDS(2, are_ids_named, joins)
  bool operator==(const Settings&) const = default;

  /// Returns the checksum for FileRecord::settings. Friends are left out, since each file records its own.
  [[nodiscard]] std::uint64_t indexing_checksum() const;
  /// Returns a digest of all that the matches of the joins depend on. It is empty if there are no joins.
  [[nodiscard]] std::string joins_digest() const;
};

/// How much of a column the index holds.
enum class TagLevel : std::uint8_t { kAbsent, kNothing, kLength, kValues };

/// The columns of a file's tree, and which of them are tags.
struct Schema {
  std::vector<ColumnInfo> columns;
  std::vector<TagLevel> tag_levels;
  /// The keys of the definitions whose values are stored.
  std::vector<std::string> derived;

  SKIMDEX_FIELDS(columns, tag_levels, derived)
};

/// These return the stored names of an array's lengths, and of the flags that say where a definition has a value.
std::string length_tag(const ColumnInfo& array);
inline std::string presence_tag(const std::string& derived) { return derived + "?"; }
inline bool is_derived_tag(std::string_view tag) { return tag.starts_with('='); }

struct IdColumn {
  std::string tag;
  expr::Wide least = 0;
  expr::Wide greatest = 0;

  SKIMDEX_FIELDS(tag, least, greatest)
};

/// Locates a page of a manifest; see pages.h.
struct PageRef {
  /// The number of the object that holds it, or 0 if there is no page.
  std::uint64_t object = 0;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  std::uint64_t checksum = 0;

  SKIMDEX_FIELDS(object, offset, size, checksum)
};

struct SegmentInfo {
  std::string name;
  /// The digest of its Schema. It is empty once the segment has been committed.
  std::string schema;
  std::uint32_t rows = 0;
  std::uint64_t size_bytes = 0;
  /// The columns that the id table is built on. There are none if the segment's files lack an id column.
  std::vector<IdColumn> ids;
  /// A new segment may have a filter of its event numbers; see event_filter.h. A commit moves it into a page.
  std::string filter;
  PageRef filter_page;

  SKIMDEX_FIELDS(name, schema, rows, size_bytes, ids)
  SKIMDEX_ADDED_FIELDS(2, filter, filter_page)
};

/// A range of a segment's rows that holds consecutive entries of one file.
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

/// Where a worker finds the joins of a file, and the file's matches with them.
struct JoinPlace {
  /// The Settings::joins_digest() that the matches were made for.
  std::string digest;
  /// These are stored empty, and are filled in when a version with joins is read.
  std::string dataset;
  std::uint64_t version = 0;
  std::uint64_t file_number = 0;

  SKIMDEX_FIELDS(digest, dataset, version, file_number)
};

/// The friend trees, joins and plug-ins that add columns to those of a file's own tree.
struct Additions {
  std::vector<Friend> friends;
  std::vector<Plugin> plugins;
  JoinPlace joins;

  SKIMDEX_FIELDS(friends, plugins)
  SKIMDEX_ADDED_FIELDS(2, joins)
};

/// A branch that holds entry numbers of another tree, or of its own.
struct TreeLink {
  std::string tree;
  std::string branch;
  /// It is empty if no tree of the file has the name that the branch suggests.
  std::string target;

  SKIMDEX_FIELDS(tree, branch, target)
};

/// What a skim needs to know to decide how it carries a file's other trees and objects.
struct ContentNotes {
  /// Trees and objects up to this size are never too large for a skim.
  static constexpr std::uint64_t kSmallBytes = 1'000'000;
  /// This ends FileRecord::others if the file has more trees or objects than a record lists.
  static constexpr const char* kUnlisted = "(further objects)";

  /// The side trees that have an entry for each event, and show no sign of holding other events.
  std::vector<std::string> trees_in_step;
  /// The stored size of each side tree and object that is not small.
  std::map<std::string, std::uint64_t> size_bytes;
  /// Why skims leave out each of FileRecord::others. Format 1 has no reasons.
  std::map<std::string, std::string> reasons;
  std::vector<TreeLink> links;

  SKIMDEX_FIELDS(trees_in_step, size_bytes, reasons, links)
};

/// What a dataset knows of one file. The number of a removed file has a record with no address.
struct FileRecord {
  SourceRef source;
  /// The checksum of the Settings that the file was indexed with.
  std::uint64_t settings = 0;
  /// Absent if the file has no tree of events.
  std::optional<TreeInfo> tree;
  std::string schema;
  std::vector<Span> spans;
  /// The other trees and the objects that skims can carry, and the paths of those that they cannot.
  std::vector<TreeInfo> side_trees;
  std::vector<std::string> objects;
  std::vector<std::string> others;
  Additions additions;
  /// The labels that the profile found, and those that the user gave, which override them.
  Labels found_labels;
  Labels given_labels;
  /// The sum of weights, for a file that is not a skim.
  std::optional<WeightSum> weights;
  /// The provenance, for a file that is a skim.
  std::optional<Lineage> lineage;
  ContentNotes contents;

  SKIMDEX_FIELDS(source, settings, tree, schema, spans, side_trees, objects, others, additions, found_labels,
                 given_labels, weights)
  SKIMDEX_ADDED_FIELDS(2, lineage, contents)

  [[nodiscard]] std::uint64_t entries() const { return tree ? tree->entries : 0; }
  [[nodiscard]] Labels labels() const { return expr::with_changes(found_labels, given_labels); }

  /// Calls `visitor(source)` for the file, unless it has been removed, and for each friend in another file.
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
  /// The labels to give the file when it is tried again.
  Labels labels;

  SKIMDEX_FIELDS(address, cause, labels)
};

}  // namespace skimdex::tag_index
