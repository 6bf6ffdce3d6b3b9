#pragma once

#include <ROOT/RNTupleModel.hxx>
#include <map>
#include <set>

#include "rootio/skim/field_form.h"

namespace skimdex {

struct BranchChoice;

/// Works out the fields of an output RNTuple from the descriptors of its models.
class FieldPlan {
 public:
  /// A top-level field of the output.
  struct Field {
    std::string name;
    /// The first model that has it.
    std::size_t model = 0;
    /// Where the models differ in the type of its numbers, the joint type; else empty.
    std::string widened_type;
    bool is_projected = false;
  };

  void add_model(std::string address, ROOT::RNTupleDescriptor ntuple);
  /// Call once, after all models. Throws if a glob matches nothing, or a kept field cannot be joined.
  void choose(const BranchChoice& choice);

  /// Those that are kept.
  [[nodiscard]] const std::vector<Field>& fields() const { return fields_; }
  [[nodiscard]] bool model_has(std::size_t model, const Field& field) const;
  /// Throws unless zero or an empty value can stand in for the field in the file `lacking`.
  void require_blank_value(const Field& field, const std::string& lacking) const;

  /// The stored fields that a file like `model` has, with values laid out as in writer_model().
  [[nodiscard]] std::unique_ptr<ROOT::RNTupleModel> reader_model(std::size_t model) const;
  [[nodiscard]] std::unique_ptr<ROOT::RNTupleModel> writer_model() const;

 private:
  struct Model {
    std::string address;
    ROOT::RNTupleDescriptor ntuple;
  };

  [[nodiscard]] const ROOT::RFieldDescriptor& described(std::size_t model, const Field& field) const;
  void keep_matches(const BranchChoice& choice);
  void keep(const ROOT::RNTupleDescriptor& ntuple, const ROOT::RFieldDescriptor& field, bool with_members);
  [[nodiscard]] bool is_kept(const ROOT::RNTupleDescriptor& ntuple, const ROOT::RFieldDescriptor& field) const;
  [[nodiscard]] std::string kept_signature(const ROOT::RNTupleDescriptor& ntuple,
                                           const ROOT::RFieldDescriptor& field) const;
  void join(Field& field, std::size_t model) const;
  [[nodiscard]] std::unique_ptr<ROOT::RFieldBase> build(const Field& field) const;

  std::vector<Model> models_;
  std::vector<Field> fields_;
  /// The dotted names of the kept fields at all levels; absent to keep all.
  std::optional<std::set<std::string>> kept_;
};

}  // namespace skimdex
