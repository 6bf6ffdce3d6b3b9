#include "rootio/tree_info.h"

#include <TFile.h>
#include <TTree.h>

#include <ROOT/RNTuple.hxx>
#include <ROOT/RNTupleDescriptor.hxx>
#include <ROOT/RPageStorageFile.hxx>

#include "base/checksum.h"
#include "rootio/skim/branch_form.h"

namespace skimdex {
namespace {

void describe_fields(const ROOT::RNTupleDescriptor& ntuple, const ROOT::RFieldDescriptor& parent, std::string& out) {
  for (const ROOT::RFieldDescriptor& field : ntuple.GetFieldIterable(parent)) {
    out += fmt::format("{}:{}:{}:{}:{}:{}:{}(", field.GetFieldName(), field.GetTypeName(), field.GetTypeVersion(),
                       field.GetTypeChecksum().value_or(0), static_cast<int>(field.GetStructure()),
                       field.GetNRepetitions(),
                       field.IsProjectedField() ? ntuple.GetQualifiedFieldName(field.GetProjectionSourceId()) : "");
    describe_fields(ntuple, field, out);
    out += ')';
  }
}

TreeInfo describe_rntuple(SourceFile& file, const std::string& path) {
  const std::unique_ptr<ROOT::RNTuple> anchor(file.file().Get<ROOT::RNTuple>(path.c_str()));
  if (!anchor) fail(ErrorCode::kDamaged, "the RNTuple {} cannot be read: {}", path, take_root_error());
  try {
    const auto pages = ROOT::Internal::RPageSourceFile::CreateFromAnchor(*anchor);
    pages->Attach();
    const auto ntuple = pages->GetSharedDescriptorGuard();
    std::string fields;
    describe_fields(ntuple.GetRef(), ntuple->GetFieldZero(), fields);
    return {path, true, ntuple->GetNEntries(), checksum(fields)};
  } catch (const ROOT::RException& error) {
    fail(ErrorCode::kDamaged, "the RNTuple {} cannot be read: {}", path, error.GetError().GetReport());
  }
}

}  // namespace

TreeInfo describe_tree(SourceFile& file, const std::string& path) {
  if (file.is_rntuple(path)) return describe_rntuple(file, path);
  TTree& tree = file.tree(path);
  return {path, false, static_cast<std::uint64_t>(tree.GetEntries()), TreeBranches(tree).layout()};
}

}  // namespace skimdex
