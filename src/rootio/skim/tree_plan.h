#pragma once

#include <unordered_map>

#include "rootio/skim/branch_form.h"

namespace skimdex {

struct BranchChoice;

struct PlannedBranch {
  /// As the output has it.
  BranchForm form;
  /// The model whose branch the output takes over, and the number of the branch there.
  std::size_t model = 0;
  std::size_t number = 0;
  bool is_kept = true;
  bool is_counter = false;
  /// Whether the models differ in the type of its numbers.
  bool is_widened = false;
  /// Why it cannot be joined; empty if it can.
  std::string refusal;
};

/// Works out the branches of an output tree from the forms that they have in its models.
class TreePlan {
 public:
  struct Model {
    std::string address;
    std::vector<BranchForm> forms;
    /// For each form, its place in branches().
    std::vector<std::size_t> places;
  };

  /// Returns whether the output may take over a branch of this model.
  bool add_model(std::string address, std::vector<BranchForm> forms);
  /// Call once, after all models. Throws if a glob matches nothing, or a kept branch cannot be joined.
  void choose(const BranchChoice& choice);

  /// Parents first.
  [[nodiscard]] const std::vector<PlannedBranch>& branches() const { return branches_; }
  [[nodiscard]] const std::vector<Model>& models() const { return models_; }
  [[nodiscard]] std::size_t place_of(const std::string& key) const;

 private:
  void join(PlannedBranch& branch, std::size_t number, bool is_counter);
  void keep_matches(const BranchChoice& choice);
  void keep_with_needs(std::size_t place);

  std::vector<PlannedBranch> branches_;
  std::unordered_map<std::string, std::size_t> places_;
  std::vector<Model> models_;
};

}  // namespace skimdex
