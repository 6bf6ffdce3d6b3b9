#include "ingest/friends.h"

#include <filesystem>
#include <set>

#include "base/report.h"
#include "base/text.h"
#include "base/tree_paths.h"
#include "net/address.h"
#include "sources/sources.h"

namespace skimdex::ingest {
namespace {

namespace fs = std::filesystem;
using FriendAddresses = std::vector<std::string>;
using Pairs = std::map<std::string, std::string>;

tag_index::FriendRule parse_rule(const std::string& text, std::string_view what) {
  const std::size_t equals = std::min(text.find('='), text.size());
  const std::string head = text.substr(0, equals);
  const std::size_t colon = head.find(':');
  tag_index::FriendRule rule{.tree = std::string(trimmed(head.substr(colon + 1)))};
  rule.tree.erase(0, rule.tree.find_first_not_of('/'));
  rule.name = colon == std::string::npos ? base_name(rule.tree) : trimmed(head.substr(0, colon));
  if (rule.tree.empty() || rule.name.empty() || rule.name.find_first_of("/;") != std::string::npos ||
      equals + 1 == text.size() || rule.tree.ends_with(".root")) {
    fail(ErrorCode::kBadRequest, "a {} is [NAME:]TREE or [NAME:]TREE=FILES, and not '{}'", what, text);
  }
  if (equals == text.size()) return rule;
  const std::string files = text.substr(equals + 1);
  rule.files = files.starts_with('@')                            ? "@" + fs::absolute(files.substr(1)).native()
               : files.starts_with('~') || net::is_remote(files) ? files
                                                                 : fs::absolute(files).native();
  return rule;
}

std::optional<Pairs> pair_by_name(const FriendAddresses& files, const FriendAddresses& candidates) {
  std::multimap<std::string, std::string> by_name;
  for (const std::string& candidate : candidates) by_name.emplace(fs::path(candidate).filename(), candidate);
  Pairs pairs;
  for (const std::string& file : files) {
    const std::string name = fs::path(file).filename();
    if (by_name.count(name) != 1) return std::nullopt;
    pairs[file] = by_name.extract(name).mapped();
  }
  return pairs;
}

/// Pairs files with friends by file name, or failing that by position. Both lists must be sorted.
std::optional<Pairs> pair_up(const tag_index::FriendRule& rule, const FriendAddresses& files,
                             const FriendAddresses& candidates, const RunOptions& run) {
  std::optional<Pairs> pairs = pair_by_name(files, candidates);
  if (pairs || files.size() != candidates.size()) return pairs;
  pairs.emplace();
  std::vector<std::string> shown;
  for (std::size_t i = 0; i < files.size(); ++i) {
    (*pairs)[files[i]] = candidates[i];
    shown.push_back(fmt::format("{} with {}", files[i], candidates[i]));
  }
  if (files.size() > 1)
    notify(run, "the friends {} go by the order of their paths: {}", rule.name, join_some(shown, 3));
  return pairs;
}

class FriendMatcher {
 public:
  FriendMatcher(const tag_index::Inventory& inventory, const FriendAddresses& inputs, FriendPairing& result,
                const RunOptions& run)
      : inputs_(inputs), result_(result), run_(run) {
    inventory.for_each_file([&](std::uint64_t, const tag_index::FileRecord& file) {
      known_[file.source.address] = file.additions.friends;
    });
  }

  void add_own_tree(const tag_index::FriendRule& rule) {
    for (const std::string& address : with_known(inputs_)) add(address, rule.name, rule.tree, address);
  }

  void add_given(const tag_index::FriendRule& rule, const FriendAddresses& candidates, bool applies_to_all) {
    const FriendAddresses files = applies_to_all ? with_known(inputs_) : inputs_;
    const std::optional<Pairs> pairs = pair_up(rule, files, candidates, run_);
    if (!pairs) {
      fail(ErrorCode::kBadRequest,
           "{} gives {} for {}. Each needs one of the same file name, or their numbers must be equal", rule.files,
           counted(candidates.size(), "friend"), counted(files.size(), "file"));
    }
    for (const auto& [address, other] : *pairs) add(address, rule.name, rule.tree, other);
    keep_others(rule, *pairs);
  }

  void add_remembered(const tag_index::FriendRule& rule, FriendAddresses candidates) {
    const std::set<std::string> taken = keep_others(rule, {});
    std::erase_if(candidates, [&](const std::string& address) { return taken.contains(address); });
    FriendAddresses files = inputs_;
    std::erase_if(files, [&](const std::string& address) { return known_.contains(address); });
    const std::optional<Pairs> pairs = pair_up(rule, files, candidates, run_);
    for (const std::string& address : files) {
      if (pairs) add(address, rule.name, rule.tree, pairs->at(address));
      if (pairs) continue;
      result_.failures.push_back(
          {address, fmt::format("its friend {} cannot be told among {}; give --friend", rule.name, rule.files)});
    }
  }

 private:
  [[nodiscard]] FriendAddresses with_known(const FriendAddresses& some) const {
    std::set<std::string> all(some.begin(), some.end());
    for (const auto& [address, friends] : known_) all.insert(address);
    return {all.begin(), all.end()};
  }

  void add(const std::string& address, const std::string& name, const std::string& tree, const std::string& other) {
    result_.friends[address].push_back({.name = name, .source = {other}, .tree = {tree}});
  }

  /// Keeps the friends of the dataset's files that are not in `paired`, and returns the addresses of those friends.
  std::set<std::string> keep_others(const tag_index::FriendRule& rule, const Pairs& paired) {
    std::set<std::string> taken;
    for (const auto& [address, friends] : known_) {
      const auto other = std::ranges::find(friends, rule.name, &tag_index::Friend::name);
      if (other == friends.end() || paired.contains(address)) continue;
      add(address, rule.name, other->tree.path, other->source.address);
      taken.insert(other->source.address);
    }
    return taken;
  }

  const FriendAddresses& inputs_;
  FriendPairing& result_;
  const RunOptions& run_;
  /// The friends of the dataset's files, by address.
  std::map<std::string, std::vector<tag_index::Friend>> known_;
};

}  // namespace

std::set<std::string> change_rules(const std::vector<std::string>& given, std::vector<tag_index::FriendRule>& rules,
                                   std::string_view what) {
  std::set<std::string> names;
  for (const std::string& text : given) {
    const bool is_removal = text.starts_with('!');
    const tag_index::FriendRule rule = is_removal ? tag_index::FriendRule{text.substr(1)} : parse_rule(text, what);
    if (!names.insert(rule.name).second) {
      fail(ErrorCode::kBadRequest, "two {}s are named {}; give one another name, as in NAME:TREE=FILES", what,
           rule.name);
    }
    const auto known = std::ranges::find(rules, rule.name, &tag_index::FriendRule::name);
    if (known == rules.end() && is_removal) fail(ErrorCode::kBadRequest, "there is no {} {}", what, rule.name);
    if (is_removal) {
      rules.erase(known);
    } else {
      (known == rules.end() ? rules.emplace_back() : *known) = rule;
    }
  }
  return names;
}

FriendPairing pair_friends(const tag_index::Inventory& inventory, const std::vector<std::string>& given,
                           bool applies_to_all, sources::Inputs& inputs, const RunOptions& run) {
  FriendPairing result{inventory.settings.friends};
  const std::set<std::string> given_names = change_rules(given, result.rules, "friend");
  if (result.rules.empty()) return result;
  std::map<std::string, FriendAddresses> candidates;
  for (const tag_index::FriendRule& rule : result.rules) {
    const bool is_needed = !rule.files.empty() && (given_names.contains(rule.name) || !inputs.addresses.empty());
    if (!is_needed ||
        (!given_names.contains(rule.name) && rule.files[0] == '@' && !sources::find_stamp(rule.files.substr(1))))
      continue;
    sources::Inputs listed = sources::expand_inputs({rule.files});
    if (listed.has_unreachable)
      fail(ErrorCode::kUnreachable, "{}: {}", listed.failures[0].address, listed.failures[0].cause);
    const FriendAddresses& found = candidates[rule.name] = std::move(listed.addresses);
    FriendAddresses others;
    std::ranges::set_difference(inputs.addresses, found, std::back_inserter(others));
    if (!others.empty() || !given_names.contains(rule.name)) inputs.addresses = std::move(others);
  }
  FriendMatcher matcher(inventory, inputs.addresses, result, run);
  for (const tag_index::FriendRule& rule : result.rules) {
    if (rule.files.empty()) {
      matcher.add_own_tree(rule);
    } else if (given_names.contains(rule.name)) {
      matcher.add_given(rule, candidates[rule.name], applies_to_all);
    } else {
      matcher.add_remembered(rule, candidates[rule.name]);
    }
  }
  return result;
}

bool has_friends(const tag_index::FileRecord& file, const std::vector<tag_index::Friend>& friends) {
  return !file.tree ||
         std::ranges::equal(
             file.additions.friends, friends, [](const tag_index::Friend& a, const tag_index::Friend& b) {
               return a.name == b.name && a.source.address == b.source.address && a.tree.path == b.tree.path;
             });
}

}  // namespace skimdex::ingest
