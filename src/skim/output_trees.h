#pragma once

#include <map>

#include "cache/cache.h"
#include "tasks/skim_messages.h"

namespace skimdex::skim {

/// A file of the dataset, as a skim needs to know it.
struct SkimSource {
  std::uint64_t number = 0;
  SourceRef source;
  /// The event tree, if the file has one.
  std::optional<TreeInfo> tree;
  /// Side trees are copied whole.
  std::vector<TreeInfo> side_trees;
  std::vector<std::string> objects;
  /// The paths of the file's trees and objects that are not copied, for a notice.
  std::vector<std::string> left_out;
  std::string version;
  /// A friend has only `number`, `source`, `tree`, `name` and `member` set.
  std::vector<SkimSource> friends;
  std::string name;
  /// It is 0 for the file itself, and N for its Nth friend. A friend has its file's `number`.
  std::uint32_t member = 0;
  /// Whether the cut rules the file out, so that it only gives an empty output its branches.
  bool is_only_model = false;

  [[nodiscard]] std::string key_of(const TreeInfo& own) const { return cache::cache_key(source, own.path); }
  /// Returns an upper bound on the compressed size of an average entry.
  [[nodiscard]] double bytes_per_entry(const TreeInfo& own) const {
    return static_cast<double>(source.stamp.size_bytes) / static_cast<double>(own.entries);
  }
};

/// The trees of an output, with one model for each layout that they have in the sources.
class OutputTrees {
 public:
  /// Without `branches`, the events are converted, and their tree has no models.
  OutputTrees(const std::vector<SkimSource>& sources, const std::optional<tasks::BranchChoice>& branches);

  /// Adds a tree of computed columns, as a friend of the events in their format.
  void add_computed_friend(const std::string& name, std::vector<ColumnForm> forms);

  /// Returns the event tree, then its friends in the sources' order, the side trees, and the computed friends.
  [[nodiscard]] const std::vector<tasks::OutputTree>& trees() const { return trees_; }
  std::vector<tasks::OutputTree>& trees() { return trees_; }
  [[nodiscard]] std::uint32_t number_of_side(const TreeInfo& side) const { return side_numbers_.at(side.path); }
  [[nodiscard]] std::size_t model_of_events(const TreeInfo& tree) const { return models_.at({0, tree.layout}); }

 private:
  void add_friends(const std::vector<SkimSource>& sources, const SkimSource& first);
  void add_model(std::uint32_t number, const SourceRef& source, const TreeInfo& tree);

  std::vector<tasks::OutputTree> trees_;
  std::map<std::string, std::uint32_t> side_numbers_;
  /// Maps a tree's number and a layout to the index of the model.
  std::map<std::pair<std::uint32_t, std::uint64_t>, std::size_t> models_;
};

}  // namespace skimdex::skim
