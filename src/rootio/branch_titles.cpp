#include "rootio/branch_titles.h"

#include <TLeaf.h>
#include <TTree.h>

#include "rootio/skim/field_form.h"
#include "rootio/source_file.h"

namespace skimdex::rootio {
namespace {

/// Returns whether a title is one that ROOT made up, such as `pt[n]/F`, `x/F:y/F` or the name of a member.
bool is_default_title(std::string_view title, std::string_view branch, std::string_view leaf) {
  const std::string_view start = title.substr(0, title.find_first_of("[/:"));
  const auto is_named = [&](std::string_view name) {
    return name == start || name.ends_with(fmt::format(".{}", start));
  };
  return title.empty() || (title.find(' ') == std::string_view::npos && (is_named(branch) || is_named(leaf)));
}

void add_field_titles(const ROOT::RNTupleDescriptor& ntuple, ROOT::DescriptorId_t parent, tasks::TitlesReply& titles) {
  for (const ROOT::RFieldDescriptor& field : ntuple.GetFieldIterable(parent)) {
    if (!field.GetFieldDescription().empty())
      titles.by_branch.emplace(ntuple.GetQualifiedFieldName(field.GetId()), field.GetFieldDescription());
    add_field_titles(ntuple, field.GetId(), titles);
  }
}

}  // namespace

tasks::TitlesReply run(const tasks::TitlesTask& task, const Heartbeat& heartbeat) {
  SourceFile file(task.source, heartbeat);
  tasks::TitlesReply titles;
  if (file.is_rntuple(task.tree)) {
    const ROOT::RNTupleDescriptor ntuple = read_descriptor(file, task.tree);
    add_field_titles(ntuple, ntuple.GetFieldZeroId(), titles);
    return titles;
  }
  for (const TObject* object : *file.tree(task.tree).GetListOfLeaves()) {
    const auto* leaf = dynamic_cast<const TLeaf*>(object);
    const TBranch& branch = *leaf->GetBranch();
    if (branch.GetNleaves() == 1 && !is_default_title(branch.GetTitle(), branch.GetName(), leaf->GetName()))
      titles.by_branch.emplace(branch.GetName(), branch.GetTitle());
  }
  return titles;
}

}  // namespace skimdex::rootio
