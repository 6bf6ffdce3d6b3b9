#include "records/object_names.h"

#include "base/nested_columns.h"
#include "expr/binder.h"

namespace skimdex::records {

std::shared_ptr<const ObjectNames> ObjectNames::with_field(const std::string& name) const {
  const std::shared_ptr<ObjectNames> next(
      new ObjectNames(columns_, definitions_, fields_, catalog_.collection_names()));
  next->objects_ = objects_;
  next->fields_.insert(name);
  return next;
}

std::shared_ptr<const ObjectNames> ObjectNames::with_objects(const expr::Definition& definition) const {
  if (catalog_.knows(definition.name) || fields_.contains(definition.name))
    fail(ErrorCode::kBadRequest, "{} is taken; give the objects another name", definition.name);
  std::vector<expr::Definition> definitions = definitions_;
  definitions.push_back(definition);
  const std::shared_ptr<ObjectNames> next(
      new ObjectNames(columns_, std::move(definitions), fields_, catalog_.collection_names()));
  next->objects_ = objects_;
  next->objects_.insert(definition.name);
  return next;
}

bool ObjectNames::names_objects(const std::string& name) const {
  if (fields_.contains(name)) return false;
  try {
    return objects_.contains(name) || expr::names_objects('`' + name + '`', catalog_);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kCancelled) throw;
    return false;
  }
}

bool ObjectNames::is_field(const std::string& name) const {
  if (fields_.contains(name) || definitions_.size() + columns_.size() == 0) return true;
  if (const std::vector<std::string> columns = catalog_.matches(name); columns.size() == 1 && !names_objects(name))
    return row_lengths_of(catalog_.forms(columns[0])[0]->length_group).empty() &&
           !catalog_.knows(row_lengths_name(columns[0]));
  for (std::size_t end = name.size(); end != std::string::npos && end > 0; end = name.rfind('.', end - 1)) {
    if (names_objects(name.substr(0, end))) return false;
  }
  return true;
}

const expr::Definition* ObjectNames::definition_of(const std::string& name) const {
  const auto found = std::ranges::find(definitions_, name.substr(0, name.find('.')), &expr::Definition::name);
  return found == definitions_.end() ? nullptr : &*found;
}

}  // namespace skimdex::records
