#pragma once

#include "base/tree_paths.h"
#include "cache/cache.h"

namespace skimdex::skim {

/// A file of the dataset, as a skim needs to know it.
struct SkimSource {
  /// How many of the original files whose side trees this skim holds are held by another source too.
  enum class Repeats : std::uint8_t { kNone, kSome, kAll };

  std::uint64_t number = 0;
  SourceRef source;
  /// The event tree, if the file has one.
  std::optional<TreeInfo> tree;
  /// Side trees are copied whole. CarriedContents takes out those that are not, and the objects that are left out.
  std::vector<TreeInfo> side_trees;
  std::vector<std::string> objects;
  std::string version;
  /// The trees of the file that are filtered like its events, without being friends of the dataset.
  std::vector<TreeInfo> trees_in_step;
  /// A friend has only `number`, `source`, `tree`, `name` and `member` set.
  std::vector<SkimSource> friends;
  std::string name;
  /// It is 0 for the file itself, and N for its Nth friend. A friend has its file's `number`.
  std::uint32_t member = 0;
  /// Whether the cut rules the file out, so that it only gives an empty output its branches.
  bool is_only_model = false;
  /// The positions of its events in dataset order.
  EntryRange positions;
  Repeats repeats = Repeats::kNone;

  SKIMDEX_FIELDS(number, source, tree, side_trees, objects, version, trees_in_step, friends, name, member,
                 is_only_model, positions, repeats)

  [[nodiscard]] std::uint64_t events() const { return tree ? tree->entries : 0; }
  [[nodiscard]] std::string key_of(const TreeInfo& own) const { return cache::cache_key(source, own.path); }
  /// Returns whether a stored tree is that of the events, or one folder of it.
  [[nodiscard]] bool holds_events(const TreeInfo& own) const {
    return tree && (own.path == tree->path || std::ranges::count(tree->in_folders, own.path, &FolderTree::path) > 0);
  }
  /// Returns an upper bound on the compressed size of an average event.
  [[nodiscard]] double bytes_per_event() const {
    return static_cast<double>(source.stamp.size_bytes) / static_cast<double>(events());
  }
};

}  // namespace skimdex::skim
