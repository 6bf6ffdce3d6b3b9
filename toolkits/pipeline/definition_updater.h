#pragma once

#include "pipeline/dataset_definitions.h"
#include "pipeline/field_setter.h"

namespace skimdex {

/// Computes a dataset's definitions again after a user's processor, which does not say what it changes. It does so in
/// the events where an input has changed, unless the processor has set the definition itself. Thread-safe.
class DefinitionUpdater {
 public:
  /// Of the definitions and their inputs, by row and name. A field that the event lacks is left out.
  using Values = std::map<std::uint32_t, std::map<std::string, FieldValue>>;

  explicit DefinitionUpdater(const std::vector<DatasetDefinitions::Dependent>& dependents);

  /// Call it before the processor, on a batch that has its events.
  [[nodiscard]] Values values_in(const EventBatch& batch) const;
  void update(EventBatch& batch, const Values& before) const;

 private:
  std::deque<FieldSetter> setters_;
  std::set<std::string> watched_;
};

}  // namespace skimdex
