#pragma once

#include <map>

#include "skim/skim_source.h"
#include "tasks/skim_messages.h"

namespace skimdex::skim {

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
  /// This also serves for trees in step.
  [[nodiscard]] std::uint32_t number_of_side(const TreeInfo& side) const { return side_numbers_.at(side.path); }
  [[nodiscard]] bool is_side(const tasks::OutputTree& tree) const { return side_numbers_.contains(tree.path); }
  [[nodiscard]] std::size_t model_of_events(const TreeInfo& tree) const { return models_.at({0, tree.layout}); }

 private:
  void add_friends(const std::vector<SkimSource>& sources, const SkimSource& first);
  void add_side(const SourceRef& source, const TreeInfo& side);
  /// Returns an output tree `name` that goes with the events, and so lies in their folders if they have many.
  [[nodiscard]] tasks::OutputTree friend_named(const std::string& name) const;
  void add_model(std::uint32_t number, const SourceRef& source, const TreeInfo& tree);

  std::vector<tasks::OutputTree> trees_;
  std::map<std::string, std::uint32_t> side_numbers_;
  /// Maps a tree's number and a layout to the index of the model.
  std::map<std::pair<std::uint32_t, std::uint64_t>, std::size_t> models_;
};

}  // namespace skimdex::skim
