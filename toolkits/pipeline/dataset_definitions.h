// A dataset computes its definitions from what its files hold. When a processor changes a field, the definitions that
// are built on it have to be computed again.
#pragma once

#include <set>

#include "expr/catalog.h"
#include "pipeline/batch_source.h"

namespace skimdex {

/// Follows a chain from its first processor to its last, before any event runs through it.
class DatasetDefinitions {
 public:
  /// A definition to compute again, and the fields that its expression names.
  struct Dependent {
    Definition definition;
    std::vector<std::string> inputs;
  };

  /// `catalog` must outlive this object.
  explicit DatasetDefinitions(const Catalog& catalog) : catalog_(catalog) {}

  /// Moves on to the next processor. Only the definitions that `needs` asks for, and those below them, matter from
  /// there on.
  void narrow_to(const std::vector<FieldNeed>& needs);
  /// The processor sets this field, which is no longer computed if it was a definition. Returns what must follow.
  std::vector<Dependent> after_setting(const std::string& name);
  /// The processor may change the fields that it reads. Returns what may have to follow.
  std::vector<Dependent> after_changing(const std::vector<FieldNeed>& fields);

  /// The inputs of all definitions that have been returned, as far as the source must give them.
  [[nodiscard]] const std::vector<FieldNeed>& inputs() const { return inputs_; }

 private:
  /// In the order of the catalog, in which a definition comes after its inputs.
  std::vector<Dependent> built_on(const std::vector<FieldNeed>& fields);

  const Catalog& catalog_;
  std::vector<Dependent> wanted_;
  std::set<std::string> set_by_processors_;
  std::vector<FieldNeed> inputs_;
};

}  // namespace skimdex
