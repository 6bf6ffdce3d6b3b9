#include "rootio/skim/stored_field.h"

#include <TClass.h>

#include <ROOT/RField.hxx>

namespace skimdex::rootio {
namespace {

using ROOT::ENTupleStructure;
using ROOT::RFieldBase;
using ROOT::RFieldDescriptor;
using Fields = std::vector<std::unique_ptr<RFieldBase>>;

/// The base of the fields that imitate a named type without its dictionary.
template <typename Base>
class EmulatedField : public Base {
 public:
  [[nodiscard]] std::uint32_t GetTypeVersion() const override { return version_; }
  [[nodiscard]] std::uint32_t GetTypeChecksum() const override { return checksum_; }

 protected:
  template <typename... Args>
  explicit EmulatedField(const RFieldDescriptor& field, Args... args)
      : Base(field.GetFieldName(), field.GetTypeName(), args...),
        version_(field.GetTypeVersion()),
        checksum_(field.GetTypeChecksum().value_or(0)) {}

  void ReconcileOnDiskField(const ROOT::RNTupleDescriptor&) override {}

 private:
  std::uint32_t version_;
  std::uint32_t checksum_;
};

/// A class, pair or tuple. Its version and checksum decide which schema rules a reader applies.
class RecordField : public EmulatedField<ROOT::RRecordField> {
 public:
  RecordField(const RFieldDescriptor& field, Fields members) : EmulatedField(field) {
    // The base class lays out all records but these.
    if (GetTypeName().starts_with("std::pair<") || GetTypeName().starts_with("std::tuple<")) {
      std::size_t end = 0;
      for (const auto& member : members) {
        fOffsets.push_back(end + GetItemPadding(end, member->GetAlignment()));
        end = fOffsets.back() + member->GetValueSize();
      }
    }
    AttachItemFields(std::move(members));
    if (field.GetTypeChecksum()) fTraits |= kTraitTypeChecksum;
  }
};

/// An enum, which is stored as the integer within it.
class EnumField : public EmulatedField<RFieldBase> {
 public:
  EnumField(const RFieldDescriptor& field, std::unique_ptr<RFieldBase> inner)
      : EmulatedField(field, ENTupleStructure::kPlain, /*isSimple=*/false) {
    Attach(std::move(inner));
  }

  [[nodiscard]] std::size_t GetValueSize() const override { return inner().GetValueSize(); }
  [[nodiscard]] std::size_t GetAlignment() const override { return inner().GetAlignment(); }

 protected:
  [[nodiscard]] std::unique_ptr<RFieldBase> CloneImpl(std::string_view) const override {
    throw ROOT::RException(R__FAIL("a field of type " + GetTypeName() + " cannot be cloned"));
  }
  void ConstructValue(void* where) const override { CallConstructValueOn(inner(), where); }
  [[nodiscard]] std::unique_ptr<RDeleter> GetDeleter() const override { return GetDeleterOf(inner()); }
  std::size_t AppendImpl(const void* from) override { return CallAppendOn(inner(), from); }
  void ReadGlobalImpl(ROOT::NTupleSize_t index, void* to) override { CallReadOn(inner(), index, to); }
  void ReadInClusterImpl(ROOT::RNTupleLocalIndex index, void* to) override { CallReadOn(inner(), index, to); }

 private:
  [[nodiscard]] RFieldBase& inner() const { return *fSubfields[0]; }
};

struct FieldAccess : RFieldBase {
  static void describe(RFieldBase& made, const RFieldDescriptor& field) {
    made.SetDescription(field.GetFieldDescription());
    made.*(&FieldAccess::fTypeAlias) = field.GetTypeAlias();
    // The writer rejects a field with this trait.
    made.*(&FieldAccess::fTraits) &= ~kTraitEmulatedField;
    if (field.IsSoACollection()) made.*(&FieldAccess::fTraits) |= kTraitSoACollection;
  }
};

/// ROOT would emulate an unknown class from its description, which a hand-written streamer need not follow.
std::unique_ptr<RFieldBase> streamer_field(const RFieldDescriptor& field) {
  const TClass* type = TClass::GetClass(field.GetTypeName().c_str(), /*load=*/true, /*silent=*/true);
  if (type == nullptr || !type->IsLoaded()) {
    throw ROOT::RException(R__FAIL("it needs the dictionary of " + field.GetTypeName() + ", which --load can give"));
  }
  return std::make_unique<ROOT::RStreamerField>(field.GetFieldName(), field.GetTypeName());
}

std::unique_ptr<RFieldBase> assemble(const RFieldDescriptor& field, Fields members) {
  const std::string& name = field.GetFieldName();
  switch (field.GetStructure()) {
    case ENTupleStructure::kRecord: return std::make_unique<RecordField>(field, std::move(members));
    case ENTupleStructure::kVariant: return std::make_unique<ROOT::RVariantField>(name, std::move(members));
    case ENTupleStructure::kCollection:
      if (field.GetTypeName().empty()) return ROOT::RVectorField::CreateUntyped(name, std::move(members.at(0)));
      // Sets, maps, optionals and the containers of experiments are all stored as vectors are.
      return ROOT::Internal::CreateEmulatedVectorField(name, std::move(members.at(0)), field.GetTypeName());
    case ENTupleStructure::kStreamer: return streamer_field(field);
    default: break;
  }
  if (members.empty()) return RFieldBase::Create(name, field.GetTypeName()).Unwrap();
  if (field.GetTypeName().starts_with("std::atomic<"))
    return std::make_unique<ROOT::RAtomicField>(name, std::move(members[0]));
  if (field.GetNRepetitions() == 0) return std::make_unique<EnumField>(field, std::move(members[0]));
  return std::make_unique<ROOT::RArrayField>(name, std::move(members[0]), field.GetNRepetitions());
}

}  // namespace

std::unique_ptr<RFieldBase> make_stored_field(const ROOT::RNTupleDescriptor& ntuple, const RFieldDescriptor& field,
                                              const FieldFilter& is_kept) {
  Fields members;
  for (const RFieldDescriptor& member : ntuple.GetFieldIterable(field)) {
    if (is_kept(member)) members.push_back(make_stored_field(ntuple, member, is_kept));
  }
  std::unique_ptr<RFieldBase> made = assemble(field, std::move(members));
  FieldAccess::describe(*made, field);
  return made;
}

}  // namespace skimdex::rootio
