#include "skim/carried_contents.h"

#include "base/text.h"

namespace skimdex::skim {
namespace {

using tag_index::ContentNotes;

/// What is not small, and takes more than this share of its files, would make a skim little smaller than they are.
constexpr double kMaxShareOfFiles = 0.05;

std::vector<std::string> listed(const std::set<std::string>& paths) { return {paths.begin(), paths.end()}; }

bool has_unlisted(const tag_index::FileRecord& file) {
  return !file.others.empty() && file.others.back() == ContentNotes::kUnlisted;
}

std::string reason_in(const tag_index::FileRecord& file, const std::string& path) {
  if (path == ContentNotes::kUnlisted) return "a file has too many";
  const auto reason = file.contents.reasons.find(path);
  return reason != file.contents.reasons.end() ? reason->second
                                               : "an earlier release indexed the files; run `skimdex index` again";
}

}  // namespace

/// What the sources have at one path.
struct CarriedContents::Item {
  enum class Kind : std::uint8_t { kTree, kRNTuple, kObject };

  std::set<Kind> kinds;
  std::uint64_t files = 0;
  /// The size of those files, and its own size in those where it is not small.
  std::uint64_t file_bytes = 0;
  std::uint64_t own_bytes = 0;
  /// How many of the files have more than they list.
  std::uint64_t files_with_unlisted = 0;
  /// Why some file cannot give it, if one cannot.
  std::string failure;
};

CarriedContents::CarriedContents(const tag_index::Snapshot& snapshot, const SourceCensus& census,
                                 std::vector<std::string> globs, Purpose purpose)
    : snapshot_(snapshot), settings_(snapshot.manifest().settings), globs_(std::move(globs)), purpose_(purpose) {
  std::ranges::transform(census.kinds, std::back_inserter(models_), &SourceKind::first);
  const std::map<std::string, Item> items = gather(census);
  for (const auto& [path, item] : items) {
    const bool is_excluded = choice_of(path) == false;
    const bool is_filtered = !is_excluded && is_in_step(path, item);
    const std::string reason = is_excluded ? "" : why_left_out(path, item, is_filtered);
    if (!reason.empty()) left_out_[path] = reason;
    if (is_excluded || !reason.empty()) {
      removed_.insert(path);
    } else if (is_filtered) {
      in_step_.insert(path);
    }
  }
  for (SkimSource& source : models_) {
    apply(source);
    if (source.source.is_recovered && !(source.side_trees.empty() && source.objects.empty()))
      warnings_.insert("warning: the side trees and histograms of a recovered file may count more or fewer events");
  }
  for (const std::string& glob : globs_) {
    const auto matches = [&](const auto& item) { return glob_matches(glob, item.first); };
    if (!glob.starts_with('!') && std::ranges::none_of(items, matches))
      warnings_.insert(fmt::format("warning: these files have no other tree or object {} to carry", glob));
  }
}

void CarriedContents::apply(SkimSource& source) const {
  const auto is_removed = [&](const TreeInfo& side) { return removed_.contains(side.path); };
  const auto is_filtered = [&](const TreeInfo& side) { return in_step_.contains(side.path); };
  std::ranges::copy_if(source.side_trees, std::back_inserter(source.trees_in_step), is_filtered);
  std::erase_if(source.side_trees, is_filtered);
  std::erase_if(source.side_trees, is_removed);
  std::erase_if(source.trees_in_step, is_removed);
  std::erase_if(source.objects, [&](const std::string& path) { return removed_.contains(path); });
  if (source.repeats != SkimSource::Repeats::kAll) return;
  for (TreeInfo& side : source.side_trees)
    side.entries = any_glob_matches(settings_.profile.needed_trees, side.path) ? side.entries : 0;
  source.objects.clear();
}

std::map<std::string, CarriedContents::Item> CarriedContents::gather(const SourceCensus& census) const {
  std::map<std::string, Item> items;
  std::uint64_t files_with_unlisted = 0;
  for (const SourceKind& alike : census.kinds) {
    const SkimSource& source = alike.first;
    const tag_index::FileRecord& file = snapshot_.file(source.number);
    files_with_unlisted += has_unlisted(file) ? alike.files : 0;
    const auto add = [&](const std::string& path, Item::Kind kind) {
      Item& item = items[path];
      item.kinds.insert(kind);
      item.files += alike.files;
      item.file_bytes += alike.file_bytes;
      if (alike.content_bytes.contains(path)) item.own_bytes += alike.content_bytes.at(path);
      item.files_with_unlisted += has_unlisted(file) ? alike.files : 0;
    };
    for (const TreeInfo& side : source.side_trees)
      add(side.path, side.is_rntuple ? Item::Kind::kRNTuple : Item::Kind::kTree);
    for (const std::string& path : source.objects) add(path, Item::Kind::kObject);
    for (const std::string& path : file.others) {
      if (std::string& failure = items[path].failure; failure.empty()) failure = reason_in(file, path);
    }
  }
  for (auto& [path, item] : items) {
    if (item.failure.empty() && item.files_with_unlisted < files_with_unlisted && !is_named_by_profile(path))
      item.failure = "a file has too many";
  }
  return items;
}

std::optional<bool> CarriedContents::choice_of(const std::string& path) const {
  std::optional<bool> is_wanted;
  for (const std::string& glob : globs_) {
    if (glob_matches(glob.substr(glob.starts_with('!') ? 1 : 0), path)) is_wanted = !glob.starts_with('!');
  }
  return is_wanted;
}

bool CarriedContents::is_named_by_profile(const std::string& path) const {
  const tag_index::Profile& profile = settings_.profile;
  return any_glob_matches(profile.side_trees, path) || any_glob_matches(profile.needed_trees, path) ||
         any_glob_matches(profile.objects, path);
}

bool CarriedContents::is_optional(const std::string& path) const {
  return !is_named_by_profile(path) && choice_of(path) != true;
}

bool CarriedContents::is_needed(const std::string& path) const {
  return any_glob_matches(settings_.profile.needed_trees, path) ||
         (purpose_ == Purpose::kPick && choice_of(path) == true);
}

bool CarriedContents::is_in_step(const std::string& path, const Item& item) {
  if (item.kinds.contains(Item::Kind::kObject)) return false;
  bool is_seen = false;
  bool is_sure = false;
  const SkimSource* exception = nullptr;
  for (const SkimSource& source : models_) {
    const tag_index::FileRecord& file = snapshot_.file(source.number);
    const auto side = std::ranges::find(file.side_trees, path, &TreeInfo::path);
    if (std::ranges::count(file.contents.trees_in_step, path) > 0) {
      is_seen = true;
      // One entry beside one event may as well describe the file, unless a skim's provenance rules that out.
      is_sure |= file.entries() > 1 || file.lineage.has_value();
    } else if (exception == nullptr && (file.entries() > 0 || (side != file.side_trees.end() && side->entries > 0))) {
      exception = &source;
    }
  }
  if (is_sure && exception != nullptr) {
    warnings_.insert(fmt::format(
        "warning: {} has an entry for each event in some files, but not in {}, so it is not filtered like the events",
        path, exception->source.address));
  } else if (is_seen && !is_sure && exception == nullptr) {
    warnings_.insert(fmt::format(
        "{} has one entry in files of one event, and is taken to describe them; `index --friend` has it filtered",
        path));
  }
  return is_sure && exception == nullptr;
}

std::string CarriedContents::why_left_out(const std::string& path, const Item& item, bool is_in_step) const {
  if (!item.failure.empty()) return item.failure;
  if (purpose_ == Purpose::kPick && !is_in_step && (!is_needed(path) || item.kinds.contains(Item::Kind::kObject)))
    return "a pick takes nothing that describes whole files";
  if (item.files > 1 && purpose_ != Purpose::kPartForEachFile && choice_of(path) != true &&
      any_glob_matches(settings_.profile.linked_trees, path))
    return "the events refer to its entries by number, which holds only with --split file";
  if (!is_optional(path)) return "";
  if (item.kinds.size() > 1) return "the files have different kinds of thing there";
  const auto has_this_name = [&](const tag_index::FriendRule& rule) {
    return path == rule.name || path == path_in(folder_name(settings_.tree), rule.name);
  };
  if (std::ranges::any_of(settings_.friends, has_this_name) ||
      std::ranges::any_of(settings_.joins, has_this_name, &tag_index::Join::rule))
    return "a friend or a join has that name";
  const bool is_large = item.own_bytes > item.files * ContentNotes::kSmallBytes &&
                        static_cast<double>(item.own_bytes) > kMaxShareOfFiles * static_cast<double>(item.file_bytes);
  return is_large && !is_in_step ? "too large, unless --carry asks for it" : "";
}

void CarriedContents::leave_out(const std::string& path, const std::string& reason) {
  left_out_[path] = reason;
  in_step_.erase(path);
  removed_.insert(path);
  for (SkimSource& model : models_) apply(model);
}

bool CarriedContents::is_filtered(const tag_index::FileRecord& file, const std::string& path) const {
  const auto is_this = [&](const tag_index::Friend& other) { return other.tree.path == path; };
  return path == settings_.tree || in_step_.contains(path) || std::ranges::any_of(file.additions.friends, is_this);
}

void CarriedContents::require_no_broken_links() {
  for (const SkimSource& source : models_) {
    const tag_index::FileRecord& file = snapshot_.file(source.number);
    for (const tag_index::TreeLink& link : file.contents.links) {
      const bool is_side_tree = std::ranges::count(file.side_trees, link.tree, &TreeInfo::path) > 0;
      if (is_side_tree && choice_of(link.tree) == false) continue;
      // An index whose table is not found by its name may still point to the events.
      if (link.target.empty() ? is_filtered(file, link.tree) : !is_filtered(file, link.target)) {
        has_links_ |= std::ranges::count(source.side_trees, link.target, &TreeInfo::path) > 0;
      } else if (!is_side_tree) {
        warnings_.insert(fmt::format("warning: {} of {} keeps the entry numbers that {} has in the sources",
                                     link.branch, link.tree, link.target));
      } else {
        fail(
            ErrorCode::kUnsupported,
            "{} refers to {} by entry number, in its branch {}, and a skim would break that. Read the chosen events in "
            "place, with an entry list:\n  skimdex select DATASET CUT --format entrylist -o list.root\n"
            "Or leave that tree out with --carry {}, or all other trees with --carry '!*'.",
            link.tree, link.target.empty() ? "another tree" : link.target, link.branch, shell_quoted('!' + link.tree));
      }
    }
  }
}

std::vector<std::string> CarriedContents::required_objects() const {
  std::vector<std::string> globs = settings_.profile.objects;
  std::ranges::copy_if(globs_, std::back_inserter(globs),
                       [](const std::string& glob) { return !glob.starts_with('!'); });
  return globs;
}

std::vector<std::string> CarriedContents::notices(const std::vector<std::string>& outputs) const {
  std::vector<std::string> all = listed(warnings_);
  if (!in_step_.empty())
    all.push_back("filtered like the events, for having an entry for each: " + join_some(listed(in_step_)));
  std::map<std::string, std::vector<std::string>> by_reason;
  for (const auto& [path, reason] : left_out_) by_reason[reason].push_back(path);
  for (const auto& [reason, paths] : by_reason)
    all.push_back(fmt::format("left out of {}: {} ({})", join_some(outputs), join_some(paths, 32), reason));
  return all;
}

}  // namespace skimdex::skim
