#include "ingest/survey.h"

#include <filesystem>

#include "base/report.h"
#include "base/text.h"
#include "base/tree_paths.h"
#include "net/address.h"
#include "sources/sources.h"

namespace skimdex::ingest {
namespace {

/// If this many files lack a tree or a column, its name is taken to be mistyped.
constexpr std::size_t kMaxFilesInVain = 16;

bool is_absent_path(const std::string& address) {
  std::error_code error;
  return !net::is_remote(address) && !std::filesystem::exists(address, error) && !error;
}

/// Returns `DF_*/O2track` for `DF_12/O2track`.
std::string glob_of_numbered_folders(const std::string& path) {
  const std::string folder = folder_name(path);
  const std::size_t digits = folder.find_last_not_of("0123456789") + 1;
  return digits == folder.size() ? path : path_in(folder.substr(0, digits) + '*', base_name(path));
}

const tasks::TreeSurvey* only_nonempty_tree(const std::string& address, const tasks::SurveyReply& reply) {
  std::vector<const tasks::TreeSurvey*> filled;
  std::map<std::string, std::vector<const TreeInfo*>> by_glob;
  for (const tasks::TreeSurvey& tree : reply.trees) {
    if (tree.tree.entries == 0 || tree.columns.empty()) continue;
    filled.push_back(&tree);
    by_glob[glob_of_numbered_folders(tree.tree.path)].push_back(&tree.tree);
  }
  if (filled.size() <= 1) return filled.empty() ? nullptr : filled[0];
  std::vector<std::string> candidates;
  for (const tasks::TreeSurvey* tree : filled) {
    const auto alike = by_glob.extract(glob_of_numbered_folders(tree->tree.path));
    if (alike.empty()) continue;
    std::uint64_t entries = 0;
    for (const TreeInfo* each : alike.mapped()) entries += each->entries;
    candidates.push_back(fmt::format("{} ({})", alike.mapped().size() > 1 ? shell_quoted(alike.key()) : tree->tree.path,
                                     counted(entries, "event")));
  }
  fail(ErrorCode::kBadRequest, "{} has several trees; choose one with --tree: {}", address, join_some(candidates, 32));
}

}  // namespace

std::vector<std::string> evenly_spaced(std::span<const std::string> addresses, std::size_t limit) {
  std::vector<std::string> some(std::min(addresses.size(), limit));
  for (std::size_t i = 0; i < some.size(); ++i) {
    some[i] = addresses[i * (addresses.size() - 1) / std::max<std::size_t>(some.size() - 1, 1)];
  }
  return some;
}

Survey::Survey(const tag_index::Inventory& inventory, std::string tree, bool recovers, tasks::WorkerPool& workers)
    : tree_(std::move(tree)), recovers_(recovers), workers_(workers) {
  for (const auto& [digest, schema] : inventory.schemas) add(schema.columns);
}

std::optional<tag_index::Profile> Survey::find_tree(std::span<const std::string> addresses,
                                                    const std::vector<tag_index::Profile>& profiles, bool is_chosen) {
  const std::string wanted = tree_.empty() && is_chosen ? join_some(profiles[0].trees) : tree_;
  std::string fallback;
  std::optional<tag_index::Profile> fallback_profile;
  std::size_t misses = 0;
  for (const std::string& address : addresses) {
    const std::optional<tasks::SurveyReply> reply = ask({address, tree_, false, profiles, is_chosen});
    if (!reply) continue;
    if (reply->trees.empty()) {
      causes_.push_back(address + ": " + describe_missing_tree(wanted, reply->tree_paths));
      if (!reply->tree_paths.empty() && ++misses == kMaxFilesInVain) break;
      continue;
    }
    std::optional<tag_index::Profile> profile =
        reply->profile ? std::optional(profiles.at(*reply->profile)) : std::nullopt;
    if (const tasks::TreeSurvey* filled = only_nonempty_tree(address, *reply)) {
      tree_ = filled->tree.path;
      add(filled->columns);
      return profile;
    }
    if (fallback.empty()) std::tie(fallback, fallback_profile) = std::pair(reply->trees[0].tree.path, profile);
    if (reply->trees[0].tree.path == fallback) add(reply->trees[0].columns);
  }
  if (fallback.empty()) {
    const bool is_mistyped = misses > 0 || (!addresses.empty() && std::ranges::all_of(addresses, is_absent_path));
    fail(is_mistyped ? ErrorCode::kBadRequest : ErrorCode::kFailed, "no input has a tree to index{}", some_causes());
  }
  tree_ = fallback;
  return fallback_profile;
}

void Survey::widen(std::span<const std::string> addresses) {
  for (const std::string& address : evenly_spaced(addresses, kMaxFilesInVain)) {
    const std::optional<tasks::SurveyReply> reply = ask({address, tree_});
    if (reply && !reply->trees.empty()) add(reply->trees[0].columns);
  }
}

void Survey::try_additions(std::span<const std::string> addresses, const FriendPairing& pairing,
                           const std::vector<tag_index::Plugin>& plugins) {
  causes_.clear();
  for (const std::string& address : evenly_spaced(addresses, kMaxFilesInVain)) {
    const std::optional<tasks::SurveyReply> reply =
        ask({.address = address, .tree = tree_, .additions = {pairing.of(address), plugins}});
    if (!reply || reply->trees.empty()) continue;
    for (const std::string& notice : reply->notices)
      notify(workers_.run_options(), "warning: in {}, {}", address, notice);
    return add(reply->trees[0].columns);
  }
  if (causes_.size() == 1) fail(ErrorCode::kBadRequest, "{}", causes_[0]);
  if (!causes_.empty())
    fail(ErrorCode::kBadRequest, "no input can be read with its friends and plug-ins{}", some_causes());
}

std::optional<tasks::SurveyReply> Survey::ask(tasks::SurveyTask task) {
  task.recovers = recovers_;
  try {
    return std::get<tasks::SurveyReply>(tasks::run_task(workers_, task, task.address));
  } catch (const Error& error) {
    if (sources::is_fatal_to_run(error) || std::string_view(error.what()).find(task.address) == std::string_view::npos)
      throw;
    causes_.emplace_back(error.what());
  }
  return std::nullopt;
}

std::string Survey::some_causes() const {
  std::string text;
  for (const std::string& cause : std::span(causes_).first(std::min(causes_.size(), kMaxFilesInVain)))
    text += "\n  " + cause;
  return text;
}

void Survey::add(const std::vector<ColumnInfo>& columns) {
  for (const ColumnInfo& column : columns) {
    if (known_.insert(encode(column)).second) columns_.push_back(column);
  }
}

}  // namespace skimdex::ingest
