#include "rootio/tree_info.h"

#include <TTree.h>

#include "base/checksum.h"
#include "base/tree_paths.h"
#include "rootio/skim/branch_form.h"
#include "rootio/skim/field_form.h"

namespace skimdex::rootio {
namespace {

TreeInfo describe_stored(SourceFile& file, const std::string& path) {
  if (file.is_rntuple(path)) {
    const ROOT::RNTupleDescriptor ntuple = read_descriptor(file, path);
    return {path, true, ntuple.GetNEntries(), checksum(field_signature(ntuple, ntuple.GetFieldZero()))};
  }
  TTree& tree = file.tree(path);
  return {path, false, static_cast<std::uint64_t>(tree.GetEntries()), TreeBranches(tree).layout()};
}

}  // namespace

bool lies_in_folders(const SourceFile& file, const std::string& path) {
  const std::vector<std::string> paths = file.trees_matching(path);
  return !paths.empty() && paths[0] != path;
}

TreeInfo describe_tree(SourceFile& file, const std::string& path) {
  if (!lies_in_folders(file, path)) return describe_stored(file, path);
  TreeInfo whole{path};
  std::map<std::string, std::string> by_folder;
  std::optional<TreeInfo> model;
  for (const std::string& stored : file.trees_matching(path)) {
    if (const auto [other, is_new] = by_folder.emplace(folder_name(stored), stored); !is_new)
      fail(ErrorCode::kBadRequest, "{} matches two trees of one folder, {} and {}", path, other->second, stored);
    const TreeInfo own = describe_stored(file, stored);
    // An empty tree may be a job's leftover, with no branches.
    if (!model || (model->entries == 0 && own.entries > 0)) model = own;
    if (own.entries > 0 && (own.layout != model->layout || own.is_rntuple != model->is_rntuple))
      fail(ErrorCode::kUnsupported, "{} and {} have different branches, so they are not one tree", model->path, stored);
    whole.in_folders.push_back({stored, own.entries});
    whole.entries += own.entries;
  }
  whole.is_rntuple = model.value().is_rntuple;
  whole.layout = model.value().layout;
  return whole;
}

}  // namespace skimdex::rootio
