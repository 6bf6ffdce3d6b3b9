#pragma once

#include <ROOT/RNTupleModel.hxx>
#include <map>
#include <set>

#include "cache/raw_chunk.h"
#include "rootio/skim/field_form.h"

namespace skimdex::tasks {
struct BranchChoice;
}  // namespace skimdex::tasks

namespace skimdex::rootio {

/// Returns the name of a number or a text in an RNTuple, such as `std::int32_t`.
std::string field_type_name(Type type);

/// Works out the fields of an output RNTuple from its models: one source RNTuple for each distinct layout.
class FieldPlan {
 public:
  /// A top-level field of the output.
  struct Field {
    std::string name;
    /// The index of the first model that has this field.
    std::size_t model = 0;
    /// The common number type if the models differ in that, and otherwise empty.
    std::string widened_type;
    bool is_projected = false;
  };

  void add_model(std::string address, ROOT::RNTupleDescriptor ntuple);
  /// Selects the fields. Call it once, after all models. Throws if a glob matches nothing or a field cannot be joined.
  void choose(const tasks::BranchChoice& choice);

  /// Returns the fields that are kept.
  [[nodiscard]] const std::vector<Field>& fields() const { return fields_; }
  [[nodiscard]] bool model_has(std::size_t model, const Field& field) const;
  /// Throws unless zero or an empty value can replace the field, which the file `lacking` does not have.
  void require_blank_value(const Field& field, const std::string& lacking) const;

  [[nodiscard]] const ROOT::RNTupleDescriptor& model(std::size_t number) const { return models_[number].ntuple; }
  /// Returns the streams of the kept fields in files like `model`.
  [[nodiscard]] cache::BranchNumbers kept_streams(std::size_t model) const;
  [[nodiscard]] std::unique_ptr<ROOT::RNTupleModel> writer_model() const;

 private:
  struct Model {
    std::string address;
    ROOT::RNTupleDescriptor ntuple;
  };

  [[nodiscard]] const ROOT::RFieldDescriptor& described(std::size_t model, const Field& field) const;
  void keep_matches(const tasks::BranchChoice& choice);
  void keep(const ROOT::RNTupleDescriptor& ntuple, const ROOT::RFieldDescriptor& field, bool with_members);
  [[nodiscard]] bool is_kept(const ROOT::RNTupleDescriptor& ntuple, const ROOT::RFieldDescriptor& field) const;
  [[nodiscard]] std::string kept_signature(const ROOT::RNTupleDescriptor& ntuple,
                                           const ROOT::RFieldDescriptor& field) const;
  void join(Field& field, std::size_t model) const;
  [[nodiscard]] std::unique_ptr<ROOT::RFieldBase> build(const Field& field) const;

  std::vector<Model> models_;
  std::vector<Field> fields_;
  /// The dotted names of the kept fields at all levels. Unset if all fields are kept.
  std::optional<std::set<std::string>> kept_;
};

}  // namespace skimdex::rootio
