#pragma once

#include <set>

#include "tag_index/inventory.h"
#include "tasks/messages.h"

namespace skimdex {

/// What an `index` command has learnt. It applies to any version, since another writer may commit first.
struct Update {
  /// The settings that the command found, and those that it read with.
  Settings old_settings;
  Settings settings;
  /// Addresses and identities of the files that were read again. If one has left meanwhile, it is not brought back.
  std::set<std::pair<std::string, std::string>> known;
  /// In the order that new files are numbered in.
  std::vector<FileRecord> files;
  /// By address, the SourceRef::content of files that the dataset has without it, and that one of `files` may be a copy
  /// of.
  std::map<std::string, std::string> contents;
  std::map<std::string, Schema> schemas;
  std::map<std::string, SegmentInfo> segments;
  /// Addresses whose recorded failures no longer hold, unless `failures` has them again.
  std::vector<std::string> tried;
  std::map<std::string, std::string> failures;
  /// Changes to the labels that the user gives, by address. Files that fail keep them for their next try.
  std::map<std::string, Labels> labels;

  struct Outcome {
    std::uint64_t files_taken = 0;
    std::vector<std::string> notices;
  };

  void add(IndexReply&& reply);
  Outcome apply(Inventory& inventory) const;
  void note_failure(Inventory& inventory, const std::string& address, const std::string& cause) const;
};

/// Another command has changed the dataset's settings since this one read them.
struct SettingsChanged : Error {
  SettingsChanged() : Error(ErrorCode::kFailed, "another command changed the dataset's tree, tags or ids meanwhile") {}
};

}  // namespace skimdex
