// Which friend belongs to which file.
#pragma once

#include "skimdex/run_options.h"
#include "sources/inputs.h"
#include "tag_index/inventory.h"

namespace skimdex {

struct Friendships {
  std::vector<FriendRule> rules;
  /// For the dataset's files and the inputs, by address. Of a friend only the name, address and tree's path are set.
  std::map<std::string, std::vector<Friend>> friends;
  /// New inputs for which a rule of an earlier command finds none.
  std::vector<Failure> failures;

  [[nodiscard]] std::vector<Friend> of(const std::string& address) const {
    const auto found = friends.find(address);
    return found == friends.end() ? std::vector<Friend>() : found->second;
  }
};

/// Applies IndexOptions::friends to the inputs, or if there `are_for_all`, to the dataset's files too. Takes the
/// friends' own files out of `inputs`. Throws if the files cannot be paired.
Friendships pair_friends(const Inventory& inventory, const std::vector<std::string>& given, bool are_for_all,
                         Inputs& inputs, const RunOptions& run);

/// Whether a file's record has just these friends.
bool has_friends(const FileRecord& file, const std::vector<Friend>& friends);

}  // namespace skimdex
