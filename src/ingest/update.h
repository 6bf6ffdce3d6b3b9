#pragma once

#include <set>

#include "tag_index/inventory.h"
#include "tasks/messages.h"

namespace skimdex::ingest {

/// The changes that an `index` command makes. They apply to any version, since another writer may commit first.
struct IndexUpdate {
  /// The settings that the dataset had when the command began, and the settings that the files were read with.
  tag_index::Settings old_settings;
  tag_index::Settings settings;
  /// The addresses and identities of the files that were read again. One that was removed meanwhile stays removed.
  std::set<std::pair<std::string, std::string>> known;
  /// The files that were read. New files are numbered in this order.
  std::vector<tag_index::FileRecord> files;
  /// The SourceRef::content, by address, of dataset files that lack it and that one of `files` may be a copy of.
  std::map<std::string, std::string> contents;
  std::map<std::string, tag_index::Schema> schemas;
  std::map<std::string, tag_index::SegmentInfo> segments;
  /// The addresses whose recorded failures are cleared, unless `failures` lists them again.
  std::vector<std::string> tried;
  std::map<std::string, std::string> failures;
  /// Changes to the user's labels, by address. A file that fails keeps its labels for the next try.
  std::map<std::string, Labels> labels;

  struct Outcome {
    std::uint64_t files_added = 0;
    std::vector<std::string> notices;
  };

  void add(tasks::IndexReply&& reply);
  Outcome apply(tag_index::Inventory& inventory) const;
  void note_failure(tag_index::Inventory& inventory, const std::string& address, const std::string& cause) const;
};

/// Another command has changed the dataset's settings since this one read them.
struct SettingsChanged : Error {
  SettingsChanged() : Error(ErrorCode::kFailed, "another command changed the dataset's tree, tags or ids meanwhile") {}
};

}  // namespace skimdex::ingest
