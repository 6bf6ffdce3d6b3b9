#include "pipeline/dataset_definitions.h"

#include <ranges>

namespace skimdex::pipeline {
namespace {

bool is_among(const std::string& name, const std::vector<FieldNeed>& fields) {
  return std::ranges::any_of(fields, [&](const FieldNeed& field) {
    return field.is_glob ? expr::column_matches(field.name, {.name = name}) : field.name == name;
  });
}

}  // namespace

void DatasetDefinitions::narrow_to(const std::vector<FieldNeed>& needs) {
  std::vector<FieldNeed> used = needs;
  wanted_.clear();
  for (const expr::Definition& definition : std::views::reverse(catalog_.definitions())) {
    if (!is_among(definition.name, used) || set_by_processors_.contains(definition.name)) continue;
    if (!objects_->is_field(definition.name)) continue;
    const records::FieldExpression expression(definition.expression, records::FieldExpression::Use::kValue, objects_);
    const auto inputs = std::views::keys(expression.fields());
    wanted_.push_back({definition, {inputs.begin(), inputs.end()}, objects_});
    for (const std::string& input : wanted_.back().inputs) used.push_back({input});
  }
  std::ranges::reverse(wanted_);
}

std::vector<DatasetDefinitions::Dependent> DatasetDefinitions::after_setting(const std::string& name) {
  set_by_processors_.insert(name);
  return after_changing({{name}});
}

std::vector<DatasetDefinitions::Dependent> DatasetDefinitions::after_changing(const std::vector<FieldNeed>& fields) {
  std::vector<FieldNeed> changed = fields;
  std::vector<Dependent> dependents;
  for (const Dependent& each : wanted_) {
    const auto has_changed = [&](const std::string& input) { return is_among(input, changed); };
    if (set_by_processors_.contains(each.definition.name) || std::ranges::none_of(each.inputs, has_changed)) continue;
    changed.push_back({each.definition.name});
    dependents.push_back(each);
    for (const std::string& input : each.inputs) {
      // A missing branch is reported later, for the processor that uses the definition.
      if (!set_by_processors_.contains(input)) inputs_.push_back({.name = input, .is_required = false});
    }
  }
  return dependents;
}

}  // namespace skimdex::pipeline
