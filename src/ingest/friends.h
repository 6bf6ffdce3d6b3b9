// Pairs each file with its friend trees.
#pragma once

#include "skimdex/run_options.h"
#include "sources/inputs.h"
#include "tag_index/inventory.h"

namespace skimdex {

struct FriendPairing {
  std::vector<FriendRule> rules;
  /// The friends of each dataset file and input, by address. Only a friend's name, address and tree path are set.
  std::map<std::string, std::vector<Friend>> friends;
  /// The new inputs for which a rule from an earlier command finds no friend.
  std::vector<Failure> failures;

  [[nodiscard]] std::vector<Friend> of(const std::string& address) const {
    const auto found = friends.find(address);
    return found == friends.end() ? std::vector<Friend>() : found->second;
  }
};

/// Applies IndexOptions::friends to the inputs, and with `applies_to_all` to the dataset's files too. Removes the
/// friends' files from `inputs`. Throws if the files cannot be paired.
FriendPairing pair_friends(const Inventory& inventory, const std::vector<std::string>& given, bool applies_to_all,
                           Inputs& inputs, const RunOptions& run);

/// Returns whether a file's record has exactly these friends. A file without a tree always matches.
bool has_friends(const FileRecord& file, const std::vector<Friend>& friends);

}  // namespace skimdex
