#pragma once

#include "pipeline/dataset_definitions.h"
#include "pipeline/field_setter.h"

namespace skimdex::pipeline {

/// Recomputes a dataset's definitions after a user's processor, which does not declare what it changes. A definition is
/// recomputed in each event where an input changed, unless the processor set the definition itself. Thread-safe.
class DefinitionUpdater {
 public:
  /// The values of the definitions and their inputs, by row and name. Fields that an event lacks are left out.
  using Values = std::map<std::uint32_t, std::map<std::string, FieldValue>>;

  explicit DefinitionUpdater(const std::vector<DatasetDefinitions::Dependent>& dependents);

  /// Saves the values for update(). Call it before the processor runs, and after batch.make_events().
  [[nodiscard]] Values values_in(const records::EventBatch& batch) const;
  void update(records::EventBatch& batch, const Values& before) const;

 private:
  std::deque<FieldSetter> setters_;
  std::set<std::string> watched_;
};

}  // namespace skimdex::pipeline
