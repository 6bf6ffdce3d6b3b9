#include "rootio/file_contents.h"

#include <TKey.h>
#include <TTree.h>

#include "base/text.h"
#include "base/tree_paths.h"
#include "rootio/columns.h"
#include "rootio/event_columns.h"
#include "rootio/provenance_objects.h"
#include "rootio/skim/branch_form.h"
#include "rootio/skim/chunk_reader.h"
#include "rootio/skim/field_form.h"
#include "rootio/tree_info.h"
#include "tag_index/conventions.h"

namespace skimdex::rootio {
namespace {

using tag_index::ContentNotes;

/// These limit the size of a file's record, however much the file holds. What the profile names is always listed.
constexpr std::size_t kMaxTreesListed = 256;
constexpr std::size_t kMaxObjectsListed = 1024;
constexpr std::size_t kMaxOthersListed = 64;

/// Sorts paths so that those in deep folders are the first to exceed a limit.
std::vector<std::string> shallow_first(std::vector<std::string> paths) {
  std::ranges::stable_sort(paths, {}, [](const std::string& path) { return std::ranges::count(path, '/'); });
  return paths;
}

/// Returns the number of entries that a tree has in each folder that has some.
std::map<std::string, std::uint64_t> entries_by_folder(const TreeInfo& tree) {
  std::map<std::string, std::uint64_t> all;
  for (const StoredTree& stored : stored_trees(tree)) {
    if (stored.tree.entries > 0) all[folder_name(stored.tree.path)] = stored.tree.entries;
  }
  return all;
}

class ContentLister {
 public:
  ContentLister(SourceFile& file, const tag_index::Settings& settings, tag_index::FileRecord& record)
      : file_(file), settings_(settings), profile_(settings.profile), record_(record), notes_(record.contents) {}

  void list(const std::set<std::string>& whole_trees) {
    if (file_.has_tree(settings_.tree)) record_.tree = describe_tree(file_, settings_.tree);
    const std::vector<std::string> own_trees = trees_with_events();
    for (const std::string& path : shallow_first(other_trees(own_trees))) add_tree(path);
    for (const std::string& path : shallow_first(file_.other_paths())) add_object(path);
    if (has_unlisted_) record_.others.emplace_back(ContentNotes::kUnlisted);
    if (record_.entries() == 0) return;
    for (const TreeInfo& side : record_.side_trees) {
      if (!is_named_tree(side.path) && !whole_trees.contains(side.path) && is_in_step(side))
        notes_.trees_in_step.push_back(side.path);
    }
    find_links(own_trees);
  }

 private:
  [[nodiscard]] bool is_named_tree(const std::string& path) const {
    return any_glob_matches(profile_.side_trees, path) || any_glob_matches(profile_.needed_trees, path);
  }

  /// Returns the paths of the events, and of their friends and joins in this file.
  [[nodiscard]] std::vector<std::string> trees_with_events() const {
    std::vector<std::string> paths{settings_.tree};
    for (const tag_index::Friend& other : record_.additions.friends) {
      if (other.source.address == record_.source.address) paths.push_back(other.tree.path);
    }
    for (const tag_index::Join& join : settings_.joins) {
      if (join.rule.files.empty()) paths.push_back(join.rule.tree);
    }
    return paths;
  }

  /// Where the events lie in many folders, the trees beside them do too, and each name gives one glob.
  [[nodiscard]] std::vector<std::string> other_trees(const std::vector<std::string>& own_trees) const {
    std::set<std::string> seen;
    const auto see = [&](const std::string& path) {
      for (std::string& stored : file_.trees_matching(path)) seen.insert(std::move(stored));
    };
    std::ranges::for_each(own_trees, see);
    std::set<std::string> event_folders;
    for (const FolderTree& stored : record_.tree.value_or(TreeInfo()).in_folders)
      event_folders.insert(folder_name(stored.path));
    std::vector<std::string> paths;
    for (const std::string& path : file_.tree_paths()) {
      if (!seen.contains(path) && event_folders.contains(folder_name(path)))
        see(paths.emplace_back(path_in(folder_name(settings_.tree), base_name(path))));
    }
    std::ranges::copy_if(file_.tree_paths(), std::back_inserter(paths),
                         [&](const std::string& path) { return !seen.contains(path); });
    return paths;
  }

  void leave_out(const std::string& path, std::string reason) {
    has_unlisted_ |= record_.others.size() == kMaxOthersListed;
    if (record_.others.size() == kMaxOthersListed) return;
    record_.others.push_back(path);
    notes_.reasons[path] = std::move(reason);
  }

  /// Returns whether something that the profile does not ask for may be listed, after `listed` of its kind.
  bool admits(const std::string& path, std::size_t listed, std::size_t limit) {
    if (any_glob_matches(profile_.left_out, path)) {
      leave_out(path, fmt::format("as the profile {} says", profile_.name));
      return false;
    }
    has_unlisted_ |= listed >= limit;
    return listed < limit;
  }

  void note_size(const std::string& path, std::uint64_t bytes) {
    if (bytes > ContentNotes::kSmallBytes) notes_.size_bytes[path] = bytes;
  }

  /// Returns the size of a tree's baskets or pages. Throws if its entries cannot be copied.
  std::uint64_t copyable_bytes(const TreeInfo& stored) {
    if (!stored.is_rntuple) {
      TTree& tree = file_.tree(stored.path);
      for (TBranch* branch : all_branches(tree)) require_copyable(file_, *branch);
      return tree.GetZipBytes();
    }
    std::uint64_t bytes = 0;
    const ROOT::RNTupleDescriptor ntuple = read_descriptor(file_, stored.path);
    for (const ROOT::RClusterDescriptor& cluster : ntuple.GetClusterIterable()) bytes += cluster.GetNBytesOnStorage();
    return bytes;
  }

  void add_tree(const std::string& path) {
    if (is_named_tree(path)) return record_.side_trees.push_back(describe_tree(file_, path));
    if (!admits(path, record_.side_trees.size(), kMaxTreesListed)) return;
    try {
      TreeInfo side = describe_tree(file_, path);
      std::uint64_t bytes = 0;
      for (const StoredTree& stored : stored_trees(side))
        bytes += stored.tree.entries > 0 ? copyable_bytes(stored.tree) : 0;
      note_size(path, bytes);
      record_.side_trees.push_back(std::move(side));
    } catch (const Error& error) {
      if (!is_about_contents(error)) throw;
      leave_out(path, fmt::format("in {}, {}", record_.source.address, error.what()));
    }
  }

  /// Returns whether an error concerns one tree, and so is no reason to refuse the file.
  static bool is_about_contents(const Error& error) {
    return error.code() == ErrorCode::kUnsupported || error.code() == ErrorCode::kDamaged ||
           error.code() == ErrorCode::kBadRequest;
  }

  void add_object(const std::string& path) {
    const TKey& key = file_.key(path);
    const std::string_view type = key.GetClassName();
    // A skim writes its own provenance, and the processes that its TRefs need.
    if (is_provenance(path) || type == "TProcessID") return;
    if (any_glob_matches(profile_.objects, path)) return record_.objects.push_back(path);
    if (!admits(path, record_.objects.size(), kMaxObjectsListed)) return;
    if (type.starts_with("TEntryList") || type == "TEventList" || type == "TTreeIndex" || type == "TChainIndex")
      return leave_out(path, "the numbers of entries change in a skim");
    note_size(path, key.GetNbytes());
    record_.objects.push_back(path);
  }

  /// As many entries are no proof: the tree's ids must agree, and without ids it must not have an index to match by.
  bool is_in_step(const TreeInfo& side) {
    const TreeInfo& events = record_.tree.value();
    if (side.entries != events.entries) return false;
    if (!events.in_folders.empty() && entries_by_folder(side) != entries_by_folder(events)) return false;
    try {
      const auto is_id = [&](const ColumnInfo& column) { return std::ranges::count(settings_.ids, column.name) > 0; };
      if (settings_.ids.empty() || std::ranges::none_of(open_columns(file_, side.path)->columns(), is_id))
        return side.is_rntuple || file_.tree(model_tree(side).path).GetTreeIndex() == nullptr;
      EventColumns(file_, settings_.tree, {{side.path, record_.source, side}}).require_same_ids(settings_.ids);
      return true;
    } catch (const Error& error) {
      if (!is_about_contents(error)) throw;
      return false;
    }
  }

  void find_links(std::vector<std::string> paths) {
    for (const TreeInfo& side : record_.side_trees) {
      if (side.entries > 0 && folder_name(side.path) == folder_name(settings_.tree)) paths.push_back(side.path);
    }
    // A glob may leave open which table it is.
    std::map<std::string, std::string> stored_paths;
    std::multimap<std::string, std::string> by_table;
    for (const std::string& path : paths) {
      const std::vector<std::string> stored = file_.trees_matching(path);
      if (stored.empty() || tag_index::table_name(stored[0]).empty()) continue;
      stored_paths[path] = stored[0];
      by_table.emplace(tag_index::table_name(stored[0]), path);
    }
    for (const auto& [path, stored] : stored_paths) {
      const std::unique_ptr<ColumnSource> tree = open_columns(file_, stored);
      for (const ColumnInfo& column : tree->columns()) {
        const std::optional<std::string> table = tag_index::indexed_table(stored, column.name);
        if (!table || column.name.ends_with("_size")) continue;
        const auto [first, end] = by_table.equal_range(*table);
        if (first == end) notes_.links.push_back({path, column.name});
        for (auto target = first; target != end; ++target) notes_.links.push_back({path, column.name, target->second});
      }
    }
  }

  SourceFile& file_;
  const tag_index::Settings& settings_;
  const tag_index::Profile& profile_;
  tag_index::FileRecord& record_;
  ContentNotes& notes_;
  bool has_unlisted_ = false;
};

}  // namespace

void list_contents(SourceFile& file, const tag_index::Settings& settings, const std::set<std::string>& whole_trees,
                   tag_index::FileRecord& record) {
  ContentLister(file, settings, record).list(whole_trees);
}

}  // namespace skimdex::rootio
