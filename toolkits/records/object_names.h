#pragma once

#include <memory>
#include <set>

#include "expr/catalog.h"

namespace skimdex::records {

/// The objects and collections that expressions can name at one point of a pipeline. An event has only fields, so they
/// are put together from those: `Muon` from the fields `Muon_pt` and so on. It never changes.
class ObjectNames {
 public:
  ObjectNames() = default;
  /// Takes the columns and definitions of a dataset, which must outlive this and all that is made from it.
  explicit ObjectNames(const expr::Catalog& catalog)
      : ObjectNames(catalog.columns(), {catalog.definitions().begin(), catalog.definitions().end()}, {},
                    catalog.collection_names()) {}
  ObjectNames(const ObjectNames&) = delete;
  ObjectNames& operator=(const ObjectNames&) = delete;
  ~ObjectNames() = default;

  /// These return the names after a processor has set a field, or has named objects.
  [[nodiscard]] std::shared_ptr<const ObjectNames> with_field(const std::string& name) const;
  [[nodiscard]] std::shared_ptr<const ObjectNames> with_objects(const expr::Definition& definition) const;

  [[nodiscard]] const expr::Catalog& catalog() const { return catalog_; }
  /// Returns whether a name, as typed, is a field. Else it is or lies in an object, a collection or an array of arrays.
  [[nodiscard]] bool is_field(const std::string& name) const;
  /// Returns the definition of objects that `name` is or lies in, or null.
  [[nodiscard]] const expr::Definition* definition_of(const std::string& name) const;

 private:
  ObjectNames(std::span<const ColumnInfo> columns, std::vector<expr::Definition> definitions,
              std::set<std::string> fields, const expr::CollectionNames& collections)
      : columns_(columns), definitions_(std::move(definitions)), fields_(std::move(fields)) {
    catalog_.use_collection_names(collections);
  }

  [[nodiscard]] bool names_objects(const std::string& name) const;

  std::span<const ColumnInfo> columns_;
  std::vector<expr::Definition> definitions_;
  /// What processors have set, and the objects that they have named.
  std::set<std::string> fields_;
  std::set<std::string> objects_;
  expr::Catalog catalog_{columns_, definitions_};
};

}  // namespace skimdex::records
