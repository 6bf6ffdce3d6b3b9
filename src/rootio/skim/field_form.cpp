#include "rootio/skim/field_form.h"

#include <TFile.h>

#include <ROOT/RPageStorageFile.hxx>

namespace skimdex::rootio {

std::unique_ptr<ROOT::RNTuple> read_anchor(SourceFile& file, const std::string& path) {
  take_root_error();
  std::unique_ptr<ROOT::RNTuple> anchor(file.file().Get<ROOT::RNTuple>(path.c_str()));
  if (!anchor)
    fail(ErrorCode::kDamaged, "the RNTuple {} is damaged, or older than format 1.0: {}", path, take_root_error());
  return anchor;
}

ROOT::RNTupleDescriptor read_descriptor(SourceFile& file, const std::string& path) {
  try {
    const auto pages = ROOT::Internal::RPageSourceFile::CreateFromAnchor(*read_anchor(file, path));
    pages->Attach();
    return pages->GetSharedDescriptorGuard()->Clone();
  } catch (const ROOT::RException& error) {
    fail(ErrorCode::kDamaged, "the RNTuple {} cannot be read: {}", path, cause_of(error));
  }
}

std::string field_signature(const ROOT::RNTupleDescriptor& ntuple, const ROOT::RFieldDescriptor& field) {
  std::string signature =
      fmt::format("{}:{}:{}:{}:{}:{}:{}(", field.GetFieldName(), field.GetTypeName(), field.GetTypeVersion(),
                  field.GetTypeChecksum().value_or(0), static_cast<int>(field.GetStructure()), field.GetNRepetitions(),
                  field.IsProjectedField() ? ntuple.GetQualifiedFieldName(field.GetProjectionSourceId()) : "");
  // A double under this name is stored as a float.
  if (field.GetTypeAlias() == "Double32_t") signature += field.GetTypeAlias();
  for (const ROOT::RFieldDescriptor& member : ntuple.GetFieldIterable(field)) {
    signature += field_signature(ntuple, member);
  }
  return signature + ')';
}

std::string cause_of(const ROOT::RException& error) {
  const std::string report = error.GetError().GetReport();
  return report.substr(0, report.find("\nAt:"));
}

}  // namespace skimdex::rootio
