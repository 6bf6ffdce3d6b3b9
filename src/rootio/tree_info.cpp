#include "rootio/tree_info.h"

#include <TTree.h>

#include "base/checksum.h"
#include "rootio/skim/branch_form.h"
#include "rootio/skim/field_form.h"

namespace skimdex::rootio {
namespace {

TreeInfo describe_rntuple(SourceFile& file, const std::string& path) {
  const ROOT::RNTupleDescriptor ntuple = read_descriptor(file, path);
  return {path, true, ntuple.GetNEntries(), checksum(field_signature(ntuple, ntuple.GetFieldZero()))};
}

}  // namespace

TreeInfo describe_tree(SourceFile& file, const std::string& path) {
  if (file.is_rntuple(path)) return describe_rntuple(file, path);
  TTree& tree = file.tree(path);
  return {path, false, static_cast<std::uint64_t>(tree.GetEntries()), TreeBranches(tree).layout()};
}

}  // namespace skimdex::rootio
