#pragma once

#include <unordered_map>

#include "rootio/skim/branch_form.h"

namespace skimdex::tasks {
struct BranchChoice;
}  // namespace skimdex::tasks

namespace skimdex::rootio {

struct PlannedBranch {
  /// The form of the branch in the output.
  BranchForm form;
  /// The model from which the output takes this branch, and the branch's index in that model.
  std::size_t model = 0;
  std::size_t number = 0;
  bool is_kept = true;
  bool is_counter = false;
  /// True if the models differ in the type of this branch's numbers.
  bool is_widened = false;
  /// Why the branch cannot be joined, or empty if it can.
  std::string join_error;
};

/// Works out the branches of an output tree from its models: one source tree for each distinct layout.
class TreePlan {
 public:
  struct Model {
    std::string address;
    std::vector<BranchForm> forms;
    /// For each form, its index in branches().
    std::vector<std::size_t> plan_indices;
  };

  /// Adds a model, and returns whether the output may take a branch from it.
  bool add_model(std::string address, std::vector<BranchForm> forms);
  /// Selects branches. Call it once, after all models. Throws if a glob matches nothing or a branch cannot be joined.
  void choose(const tasks::BranchChoice& choice);

  /// Returns the branches of all models, kept or not, parents first.
  [[nodiscard]] const std::vector<PlannedBranch>& branches() const { return branches_; }
  [[nodiscard]] const std::vector<Model>& models() const { return models_; }
  [[nodiscard]] std::size_t index_of(const std::string& key) const;

 private:
  void join(PlannedBranch& branch, std::size_t number, bool is_counter);
  void keep_matches(const tasks::BranchChoice& choice);
  void keep_with_dependencies(std::size_t place);

  std::vector<PlannedBranch> branches_;
  std::unordered_map<std::string, std::size_t> index_by_key_;
  std::vector<Model> models_;
};

}  // namespace skimdex::rootio
