#include "pipeline/definition_updater.h"

#include <ranges>

namespace skimdex::pipeline {

DefinitionUpdater::DefinitionUpdater(const std::vector<DatasetDefinitions::Dependent>& dependents) {
  for (const auto& [definition, inputs, objects] : dependents) {
    setters_.emplace_back(definition, objects);
    watched_.insert(definition.name);
    watched_.insert(inputs.begin(), inputs.end());
  }
}

DefinitionUpdater::Values DefinitionUpdater::values_in(const records::EventBatch& batch) const {
  Values values;
  if (watched_.empty()) return values;
  for (const std::uint32_t row : batch.live) {
    std::map<std::string, FieldValue>& own = values[row];
    for (const std::string& name : watched_) {
      if (const FieldValue* value = batch.events[row].find(name)) own.emplace(name, *value);
    }
  }
  return values;
}

void DefinitionUpdater::update(records::EventBatch& batch, const Values& before) const {
  for (const FieldSetter& setter : setters_) {
    expr::Positions stale;
    for (const std::uint32_t row : batch.live) {
      const auto has_changed = [&, &old = before.at(row)](const std::string& name) {
        const FieldValue* value = batch.events[row].find(name);
        const auto was = old.find(name);
        if (value == nullptr || was == old.end()) return (value == nullptr) != (was == old.end());
        return !records::is_same_value(*value, was->second);
      };
      if (!has_changed(setter.name()) &&
          std::ranges::any_of(std::views::keys(setter.expression().fields()), has_changed))
        stale.push_back(row);
    }
    setter.set(batch, stale);
  }
}

}  // namespace skimdex::pipeline
