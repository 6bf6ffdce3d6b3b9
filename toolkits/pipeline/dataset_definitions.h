// A dataset computes its definitions from what its files hold. When a processor changes a field, the definitions that
// are built on it have to be computed again.
#pragma once

#include <set>

#include "expr/catalog.h"
#include "pipeline/batch_source.h"
#include "records/field_expression.h"

namespace skimdex::pipeline {

/// Finds the definitions that each processor invalidates, by walking the chain in order before any event runs.
class DatasetDefinitions {
 public:
  /// A definition to recompute, with the fields that its expression reads.
  struct Dependent {
    expr::Definition definition;
    std::vector<std::string> inputs;
    records::SharedObjectNames objects;
  };

  /// `catalog` must outlive this object.
  explicit DatasetDefinitions(const expr::Catalog& catalog)
      : catalog_(catalog), objects_(std::make_shared<const records::ObjectNames>(catalog)) {}

  /// Moves on to the next processor. From there on, only the definitions that `needs` names, and those that they depend
  /// on, are tracked.
  void narrow_to(const std::vector<FieldNeed>& needs);
  /// Notes that the processor sets this field, which overrides any definition of it. Returns what to recompute.
  std::vector<Dependent> after_setting(const std::string& name);
  /// Returns the definitions that depend on `fields`, in catalog order, so that each comes after its inputs.
  std::vector<Dependent> after_changing(const std::vector<FieldNeed>& fields);

  /// Returns the fields that the source must supply to recompute the definitions returned so far.
  [[nodiscard]] const std::vector<FieldNeed>& inputs() const { return inputs_; }

 private:
  const expr::Catalog& catalog_;
  records::SharedObjectNames objects_;
  std::vector<Dependent> wanted_;
  std::set<std::string> set_by_processors_;
  std::vector<FieldNeed> inputs_;
};

}  // namespace skimdex::pipeline
