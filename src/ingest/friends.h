// Pairs each file with its friend trees.
#pragma once

#include "skimdex/run_options.h"
#include "sources/inputs.h"
#include "tag_index/inventory.h"

namespace skimdex::ingest {

struct FriendPairing {
  std::vector<tag_index::FriendRule> rules;
  /// The friends of each dataset file and input, by address. Only a friend's name, address and tree path are set.
  std::map<std::string, std::vector<tag_index::Friend>> friends;
  /// The new inputs for which a rule from an earlier command finds no friend.
  std::vector<tag_index::Failure> failures;

  [[nodiscard]] std::vector<tag_index::Friend> of(const std::string& address) const {
    const auto found = friends.find(address);
    return found == friends.end() ? std::vector<tag_index::Friend>() : found->second;
  }
};

/// Applies options of the form [NAME:]TREE[=FILES] or !NAME to `rules`, and returns the names that they set or remove.
/// `what` is "friend" or "join", for messages.
std::set<std::string> change_rules(const std::vector<std::string>& given, std::vector<tag_index::FriendRule>& rules,
                                   std::string_view what);

/// Applies IndexOptions::friends to the inputs, and with `applies_to_all` to the dataset's files too. Removes the
/// friends' files from `inputs`. Throws if the files cannot be paired.
FriendPairing pair_friends(const tag_index::Inventory& inventory, const std::vector<std::string>& given,
                           bool applies_to_all, sources::Inputs& inputs, const RunOptions& run);

/// Returns whether a file's record has exactly these friends. A file without a tree always matches.
bool has_friends(const tag_index::FileRecord& file, const std::vector<tag_index::Friend>& friends);

}  // namespace skimdex::ingest
