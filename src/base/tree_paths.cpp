#include "base/tree_paths.h"

#include <algorithm>

namespace skimdex::inline base {

std::string folder_name(std::string_view path) {
  const std::size_t slash = path.rfind('/');
  return std::string(slash == std::string_view::npos ? "" : path.substr(0, slash));
}

std::string base_name(std::string_view path) { return std::string(path.substr(path.rfind('/') + 1)); }

std::string path_in(std::string_view folder, std::string_view name) {
  return folder.empty() ? std::string(name) : fmt::format("{}/{}", folder, name);
}

bool is_tree_glob(std::string_view path) { return path.find_first_of("*?[") != std::string_view::npos; }

std::vector<StoredTree> stored_trees(const TreeInfo& tree) {
  if (tree.in_folders.empty()) return {{tree, {0, tree.entries}}};
  std::vector<StoredTree> all;
  for (std::uint64_t first = 0; const auto& [path, entries] : tree.in_folders) {
    all.push_back({{path, tree.is_rntuple, entries, tree.layout}, {first, first + entries}});
    first += entries;
  }
  return all;
}

TreeInfo model_tree(const TreeInfo& tree) {
  const std::vector<StoredTree> all = stored_trees(tree);
  const auto filled = std::ranges::find_if(all, [](const StoredTree& stored) { return stored.tree.entries > 0; });
  return (filled != all.end() ? *filled : all.front()).tree;
}

EntryRanges entries_within(const EntryRanges& entries, EntryRange span) {
  EntryRanges own;
  for (auto range = std::ranges::upper_bound(entries, span.begin, {}, &EntryRange::end);
       span.begin < span.end && range != entries.end() && range->begin < span.end; ++range)
    own.push_back({std::max(range->begin, span.begin) - span.begin, std::min(range->end, span.end) - span.begin});
  return own;
}

}  // namespace skimdex::inline base
