#include "rootio/skim/field_plan.h"

#include <ROOT/RField.hxx>
#include <algorithm>
#include <array>
#include <map>

#include "rootio/ntuple_streams.h"
#include "rootio/skim/branch_globs.h"
#include "rootio/skim/join_messages.h"
#include "rootio/skim/stored_field.h"

namespace skimdex::rootio {
namespace {

using ROOT::ENTupleStructure;
using ROOT::RFieldBase;
using ROOT::RFieldDescriptor;
using ROOT::RNTupleDescriptor;

/// These names are in the order of the enum Type.
constexpr std::array<std::string_view, 11> kNumberNames{
    "bool",          "std::int8_t",  "std::uint8_t",  "std::int16_t", "std::uint16_t", "std::int32_t",
    "std::uint32_t", "std::int64_t", "std::uint64_t", "float",        "double"};

Type field_type_named(std::string_view name) {
  const auto* found = std::ranges::find(kNumberNames, name);
  return found != kNumberNames.end() ? static_cast<Type>(found - kNumberNames.begin()) : Type::kOpaque;
}

/// Returns a common type for two number types or vectors of them. ROOT's reader cannot convert integers to reals.
std::optional<std::string> joint_field_type(std::string_view first, std::string_view second) {
  for (const std::string_view vector : {"std::vector<", "ROOT::VecOps::RVec<"}) {
    if (!first.starts_with(vector) || !second.starts_with(vector)) continue;
    const auto item = [&](std::string_view type) {
      return type.substr(vector.size(), type.size() - vector.size() - 1);
    };
    const std::optional<std::string> joint = joint_field_type(item(first), item(second));
    return joint ? std::optional(fmt::format("{}{}>", vector, *joint)) : std::nullopt;
  }
  const std::optional<Type> joint = common_type(field_type_named(first), field_type_named(second));
  if (!joint || is_real(field_type_named(first)) != is_real(field_type_named(second))) return std::nullopt;
  return std::string(kNumberNames[static_cast<std::size_t>(*joint)]);
}

bool is_untyped(const RFieldDescriptor& field) {
  return field.GetTypeName().empty() &&
         (field.GetStructure() == ENTupleStructure::kRecord || field.GetStructure() == ENTupleStructure::kCollection);
}

bool is_counter(const RFieldDescriptor& field) { return field.GetTypeName().starts_with("ROOT::RNTupleCardinality<"); }

template <typename Visitor>
void walk_fields(const RNTupleDescriptor& ntuple, const RFieldDescriptor& parent, const Visitor& visit) {
  for (const RFieldDescriptor& field : ntuple.GetFieldIterable(parent)) {
    visit(field);
    walk_fields(ntuple, field, visit);
  }
}

/// Returns the name that cuts use, which leaves out the `_0` of a collection's items.
std::string plain_name(std::string dotted) {
  for (std::size_t at = 0; (at = dotted.find("._0.")) != std::string::npos;) dotted.erase(at, 3);
  return dotted;
}

std::string type_in_words(const RNTupleDescriptor& ntuple, const RFieldDescriptor& field) {
  std::string words = field.GetTypeName();
  if (is_untyped(field)) {
    for (const RFieldDescriptor& member : ntuple.GetFieldIterable(field)) {
      words += fmt::format("{}{} {}", words.empty() ? "" : ", ", type_in_words(ntuple, member), member.GetFieldName());
    }
    words = fmt::format("{{{}}}", words);
  }
  if (field.GetTypeChecksum()) {
    words += fmt::format(" (version {}, checksum {:#x})", field.GetTypeVersion(), *field.GetTypeChecksum());
  }
  if (field.IsProjectedField()) {
    words += " projected from " + ntuple.GetQualifiedFieldName(field.GetProjectionSourceId());
  }
  return words;
}

}  // namespace

std::string field_type_name(Type type) {
  return std::string(type == Type::kText ? "std::string" : kNumberNames.at(static_cast<std::size_t>(type)));
}

void FieldPlan::add_model(std::string address, RNTupleDescriptor ntuple) {
  models_.push_back({std::move(address), std::move(ntuple)});
}

void FieldPlan::choose(const tasks::BranchChoice& choice) {
  if (!choice.keeps_all()) keep_matches(choice);
  std::map<std::string, std::size_t> places;
  for (std::size_t model = 0; model < models_.size(); ++model) {
    const RNTupleDescriptor& ntuple = models_[model].ntuple;
    for (const RFieldDescriptor& field : ntuple.GetTopLevelFields()) {
      if (!is_kept(ntuple, field)) continue;
      const auto [place, is_new] = places.emplace(field.GetFieldName(), fields_.size());
      if (is_new) {
        fields_.push_back({field.GetFieldName(), model, "", field.IsProjectedField()});
      } else {
        join(fields_[place->second], model);
      }
    }
  }
}

void FieldPlan::keep_matches(const tasks::BranchChoice& choice) {
  std::vector<std::string> names;
  std::vector<std::pair<const RNTupleDescriptor*, const RFieldDescriptor*>> owners;
  for (const Model& model : models_) {
    std::set<ROOT::DescriptorId_t> projected;
    walk_fields(model.ntuple, model.ntuple.GetFieldZero(), [&](const RFieldDescriptor& field) {
      if (field.IsProjectedField()) projected.insert(field.GetProjectionSourceId());
    });
    walk_fields(model.ntuple, model.ntuple.GetFieldZero(), [&](const RFieldDescriptor& field) {
      std::string name = plain_name(model.ntuple.GetQualifiedFieldName(field.GetId()));
      // What an anonymous collection holds for its projections goes with them.
      if (field.GetFieldName() == "_0" || (name.starts_with("_collection") && projected.contains(field.GetId())))
        return;
      names.push_back(std::move(name));
      owners.emplace_back(&model.ntuple, &field);
    });
  }
  const std::vector<GlobDecision> on_names = apply_globs(choice, names);
  kept_.emplace();
  // A field comes after its parent, whose name is a prefix of the field's name.
  std::map<std::string_view, GlobDecision> decisions;
  for (std::size_t index = 0; index < names.size(); ++index) {
    const std::string_view name = names[index];
    const GlobDecision around =
        name.find('.') == std::string_view::npos ? GlobDecision() : decisions[name.substr(0, name.rfind('.'))];
    const auto& [ntuple, field] = owners[index];
    decisions[name] = std::max(on_names[index], around);
    if (decisions[name].keeps) keep(*ntuple, *field, !is_untyped(*field));
  }
  for (const auto& [ntuple, field] : owners) {
    if (is_counter(*field) && field->IsProjectedField() &&
        is_kept(*ntuple, ntuple->GetFieldDescriptor(field->GetProjectionSourceId()))) {
      keep(*ntuple, *field, true);
    }
  }
}

/// Only untyped records can lose members: a class is kept whole.
void FieldPlan::keep(const RNTupleDescriptor& ntuple, const RFieldDescriptor& field, bool with_members) {
  if (field.GetId() == ntuple.GetFieldZeroId()) return;
  const bool is_new = kept_->insert(ntuple.GetQualifiedFieldName(field.GetId())).second;
  if (!is_new && !(with_members && is_untyped(field))) return;
  const bool is_collection = field.GetStructure() == ENTupleStructure::kCollection;
  if (with_members || is_collection || !is_untyped(field)) {
    for (const RFieldDescriptor& member : ntuple.GetFieldIterable(field)) {
      keep(ntuple, member, with_members || !is_untyped(field));
    }
  }
  keep(ntuple, ntuple.GetFieldDescriptor(field.GetParentId()), false);
  if (field.IsProjectedField()) keep(ntuple, ntuple.GetFieldDescriptor(field.GetProjectionSourceId()), false);
}

bool FieldPlan::is_kept(const RNTupleDescriptor& ntuple, const RFieldDescriptor& field) const {
  return !kept_ || kept_->contains(ntuple.GetQualifiedFieldName(field.GetId()));
}

std::string FieldPlan::kept_signature(const RNTupleDescriptor& ntuple, const RFieldDescriptor& field) const {
  if (!kept_ || !is_untyped(field)) return field_signature(ntuple, field);
  std::string signature = fmt::format("{}:{}(", field.GetFieldName(), static_cast<int>(field.GetStructure()));
  for (const RFieldDescriptor& member : ntuple.GetFieldIterable(field)) {
    if (is_kept(ntuple, member)) signature += kept_signature(ntuple, member);
  }
  return signature + ')';
}

void FieldPlan::join(Field& field, std::size_t model) const {
  const Model& first = models_[field.model];
  const Model& second = models_[model];
  const RFieldDescriptor& known = described(field.model, field);
  const RFieldDescriptor& offered = described(model, field);
  if (kept_signature(first.ntuple, known) == kept_signature(second.ntuple, offered)) return;
  const std::optional<std::string> joint =
      joint_field_type(field.widened_type.empty() ? known.GetTypeName() : field.widened_type, offered.GetTypeName());
  if (!joint || known.IsProjectedField() || offered.IsProjectedField()) {
    throw JoinError(join_error_text(field.name, type_in_words(first.ntuple, known), first.address,
                                    type_in_words(second.ntuple, offered), second.address));
  }
  field.widened_type = *joint;
}

const RFieldDescriptor& FieldPlan::described(std::size_t model, const Field& field) const {
  const RNTupleDescriptor& ntuple = models_[model].ntuple;
  return ntuple.GetFieldDescriptor(ntuple.FindFieldId(field.name));
}

bool FieldPlan::model_has(std::size_t model, const Field& field) const {
  return models_[model].ntuple.FindFieldId(field.name) != ROOT::kInvalidDescriptorId;
}

void FieldPlan::require_blank_value(const Field& field, const std::string& lacking) const {
  const RFieldDescriptor& known = described(field.model, field);
  if (known.GetStructure() == ENTupleStructure::kCollection || known.GetTypeName() == "std::string" ||
      known.GetTypeName() == "char" || is_number(field_type_named(known.GetTypeName()))) {
    return;
  }
  const Model& first = models_[field.model];
  throw JoinError(join_error_text(field.name, type_in_words(first.ntuple, known), first.address, "absent", lacking));
}

std::unique_ptr<RFieldBase> FieldPlan::build(const Field& field) const {
  const RFieldDescriptor& known = described(field.model, field);
  try {
    const RNTupleDescriptor& ntuple = models_[field.model].ntuple;
    if (field.widened_type.empty()) {
      return make_stored_field(ntuple, known, [&](const RFieldDescriptor& member) { return is_kept(ntuple, member); });
    }
    std::unique_ptr<RFieldBase> built = RFieldBase::Create(field.name, field.widened_type).Unwrap();
    built->SetDescription(known.GetFieldDescription());
    return built;
  } catch (const ROOT::RException& error) {
    fail(ErrorCode::kUnsupported, "branch {} of {} cannot be copied: {}", field.name, models_[field.model].address,
         cause_of(error));
  }
}

cache::BranchNumbers FieldPlan::kept_streams(std::size_t model) const {
  const RNTupleDescriptor& ntuple = models_[model].ntuple;
  cache::BranchNumbers numbers;
  for (std::uint32_t number = 0; const NtupleStream& stream : streams_of(ntuple)) {
    if (is_kept(ntuple, ntuple.GetFieldDescriptor(stream.field))) numbers.push_back(number);
    ++number;
  }
  return numbers;
}

std::unique_ptr<ROOT::RNTupleModel> FieldPlan::writer_model() const {
  auto result = ROOT::RNTupleModel::CreateBare();
  if (!models_.empty()) result->SetDescription(models_[0].ntuple.GetDescription());
  for (const Field& field : fields_) {
    if (!field.is_projected) result->AddField(build(field));
  }
  for (const Field& field : fields_) {
    if (!field.is_projected) continue;
    const RNTupleDescriptor& ntuple = models_[field.model].ntuple;
    std::map<std::string, std::string> sources;
    const auto add_source = [&](const RFieldDescriptor& projected) {
      sources[ntuple.GetQualifiedFieldName(projected.GetId())] =
          ntuple.GetQualifiedFieldName(projected.GetProjectionSourceId());
    };
    add_source(described(field.model, field));
    walk_fields(ntuple, described(field.model, field), add_source);
    auto added = result->AddProjectedField(build(field), [&](const std::string& name) { return sources[name]; });
    if (!added) {
      fail(ErrorCode::kUnsupported, "branch {} of {} cannot be copied: {}", field.name, models_[field.model].address,
           cause_of(ROOT::RException(*added.GetError())));
    }
  }
  return result;
}

}  // namespace skimdex::rootio
