#include "rootio/skim/tree_plan.h"

#include <algorithm>
#include <unordered_set>

#include "rootio/skim/branch_globs.h"
#include "rootio/skim/entry_conversion.h"
#include "rootio/skim/join_messages.h"

namespace skimdex::rootio {
namespace {

/// Returns whether two forms differ at most in the type of their numbers.
bool is_same_but_for_numbers(BranchForm first, BranchForm second) {
  for (BranchForm* form : {&first, &second}) {
    if (!is_number(number_type(*form))) continue;
    form->held_class.clear();
    for (LeafForm& leaf : form->leaves) {
      leaf.leaf_class.clear();
      leaf.type = Type::kOpaque;
    }
  }
  return first == second;
}

std::optional<Type> joint_type(Type first, Type second, bool is_counter) {
  const std::optional<Type> common = common_type(first, second);
  if (!is_counter || !common) return common;
  // ROOT counts in int, and not all of its readers take a wider counter. widen() checks each value.
  if (*common == Type::kInt64 && first != Type::kInt64 && second != Type::kInt64) return Type::kInt32;
  return is_integer(*common) ? common : std::nullopt;
}

}  // namespace

bool TreePlan::add_model(std::string address, std::vector<BranchForm> forms) {
  const std::size_t model_number = models_.size();
  const std::size_t known = branches_.size();
  Model& model = models_.emplace_back(std::move(address), std::move(forms));
  std::unordered_set<std::string_view> counters;
  for (const BranchForm& form : model.forms) counters.insert(form.counters.begin(), form.counters.end());

  bool is_needed = model_number == 0;
  for (std::size_t number = 0; number < model.forms.size(); ++number) {
    const BranchForm& form = model.forms[number];
    const auto [place, is_new] = index_by_key_.emplace(form.key, branches_.size());
    model.plan_indices.push_back(place->second);
    if (is_new) branches_.push_back({form, model_number, number});
    PlannedBranch& branch = branches_[place->second];
    if (!is_new) {
      join(branch, number, counters.contains(form.key));
    } else if (!form.parent.empty() && index_of(form.parent) < known) {
      branch.join_error =
          join_error_text(form.dotted_name, "absent", models_[branches_[index_of(form.parent)].model].address,
                          type_in_words(form), model.address);
    }
    branch.is_counter |= counters.contains(form.key);
    is_needed |= branch.model == model_number;
  }
  return is_needed;
}

void TreePlan::join(PlannedBranch& branch, std::size_t number, bool is_counter) {
  const BranchForm& form = models_.back().forms[number];
  if (form == branch.form || !branch.join_error.empty()) return;
  const Type known = number_type(branch.form);
  const Type offered = number_type(form);
  const std::optional<Type> joint = joint_type(known, offered, is_counter || branch.is_counter);
  // A leaf can be replaced, but a vector has to be taken over from a file that has it in the joint type.
  if (!joint || !is_same_but_for_numbers(branch.form, form) ||
      (!form.is_leaf_list() && joint != known && joint != offered)) {
    const Model& first = models_[branch.model];
    branch.join_error = join_error_text(form.dotted_name, type_in_words(first.forms[branch.number]), first.address,
                                        type_in_words(form), models_.back().address);
    return;
  }
  branch.is_widened |= known != offered;
  if (form.is_leaf_list()) {
    branch.form.leaves[0].type = *joint;
  } else if (joint != known) {
    branch.form = form;
    branch.model = models_.size() - 1;
    branch.number = number;
  }
}

void TreePlan::choose(const tasks::BranchChoice& choice) {
  if (!choice.keeps_all()) keep_matches(choice);
  for (PlannedBranch& branch : branches_) {
    // A TBranchRef's entries index lists of branches and processes, which are valid only for one layout.
    if (branch.form.is_reference_table()) branch.is_kept = choice.keeps_all() && models_.size() == 1;
    if (branch.is_kept && !branch.join_error.empty()) throw JoinError(branch.join_error);
  }
}

void TreePlan::keep_matches(const tasks::BranchChoice& choice) {
  std::vector<std::string> names;
  std::vector<std::size_t> owners;
  for (std::size_t place = 0; place < branches_.size(); ++place) {
    const BranchForm& form = branches_[place].form;
    branches_[place].is_kept = false;
    names.push_back(form.name);
    if (form.dotted_name != form.name) names.push_back(form.dotted_name);
    if (form.leaves.size() > 1) {
      for (const LeafForm& leaf : form.leaves) names.push_back(form.dotted_name + '.' + leaf.name);
    } else if (form.leaves.size() == 1 && form.parent.empty() && form.leaves[0].type != Type::kOpaque) {
      names.push_back(form.leaves[0].name);
    }
    owners.resize(names.size(), place);
  }
  const std::vector<GlobDecision> on_names = apply_globs(choice, names);
  std::vector<GlobDecision> decisions(branches_.size());
  for (std::size_t index = 0; index < names.size(); ++index)
    decisions[owners[index]] = std::max(decisions[owners[index]], on_names[index]);
  for (std::size_t place = 0; place < branches_.size(); ++place) {
    const std::string& parent = branches_[place].form.parent;
    if (!parent.empty()) decisions[place] = std::max(decisions[place], decisions[index_of(parent)]);
    if (decisions[place].keeps) keep_with_dependencies(place);
  }
}

void TreePlan::keep_with_dependencies(std::size_t place) {
  PlannedBranch& branch = branches_[place];
  if (std::exchange(branch.is_kept, true)) return;
  if (!branch.form.parent.empty()) keep_with_dependencies(index_of(branch.form.parent));
  for (const std::string& counter : branch.form.counters) keep_with_dependencies(index_of(counter));
}

std::size_t TreePlan::index_of(const std::string& key) const {
  const auto found = index_by_key_.find(key);
  if (found == index_by_key_.end())
    fail(ErrorCode::kUnsupported, "the counter {} is not a branch of its array's tree", key);
  return found->second;
}

}  // namespace skimdex::rootio
