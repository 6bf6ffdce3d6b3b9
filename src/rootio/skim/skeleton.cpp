#include "rootio/skim/skeleton.h"

#include <TBranchRef.h>
#include <TFriendElement.h>
#include <TLeafB.h>
#include <TLeafD.h>
#include <TLeafF.h>
#include <TLeafI.h>
#include <TLeafL.h>
#include <TLeafS.h>
#include <TNtuple.h>
#include <TNtupleD.h>
#include <TTree.h>

#include <algorithm>
#include <unordered_set>

namespace skimdex::rootio {
namespace {

constexpr int kFirstBasketBytes = 32000;
constexpr int kFirstOffsetCount = 1000;
constexpr Long64_t kDefaultAutoFlush = -30'000'000;

// ROOT has no setters for these members.
struct TreeAccess : TTree {
  static TBranchRef*& reference_table(TTree& tree) { return tree.*(&TreeAccess::fBranchRef); }
  static TList*& friends(TTree& tree) { return tree.*(&TreeAccess::fFriends); }
};
struct FriendAccess : TFriendElement {
  static TString& tree_name(TFriendElement& element) { return element.*(&FriendAccess::fTreeName); }
};
struct BranchAccess : TBranch {
  static constexpr auto kSharesNoObjects = kDoNotUseBufferMap;
  static Int_t& compression(TBranch& branch) { return branch.*(&BranchAccess::fCompress); }
  static Int_t& offset_count(TBranch& branch) { return branch.*(&BranchAccess::fEntryOffsetLen); }
};
template <typename Ntuple>
struct NtupleAccess : Ntuple {
  static void set_columns(TTree& tree, int count) {
    if (auto* ntuple = dynamic_cast<Ntuple*>(&tree)) ntuple->*(&NtupleAccess::fNvar) = count;
  }
};

TLeaf& leaf_at(TBranch& branch, std::size_t index) {
  return static_cast<TLeaf&>(*branch.GetListOfLeaves()->At(static_cast<int>(index)));
}

TLeaf* new_leaf(TBranch& branch, char code) {
  switch (std::toupper(code)) {
    case 'B': return new TLeafB(&branch, "leaf", "B");
    case 'S': return new TLeafS(&branch, "leaf", "S");
    case 'I': return new TLeafI(&branch, "leaf", "I");
    case 'L': return new TLeafL(&branch, "leaf", "L");
    case 'F': return new TLeafF(&branch, "leaf", "F");
    default: return new TLeafD(&branch, "leaf", "D");
  }
}

void change_leaf_type(TBranch& branch, Type type) {
  const char code = leaf_code(type);
  const std::unique_ptr<TLeaf> old(&leaf_at(branch, 0));
  TLeaf* leaf = new_leaf(branch, code);
  leaf->SetNameTitle(old->GetName(), old->GetTitle());
  leaf->SetLen(old->GetLenStatic());
  if (std::islower(code) != 0) leaf->SetUnsigned();
  branch.GetListOfLeaves()->AddAt(leaf, 0);
  TObjArray& all_leaves = *branch.GetTree()->GetListOfLeaves();
  std::replace(all_leaves.GetObjectRef(), all_leaves.GetObjectRef() + all_leaves.GetEntriesFast(),
               static_cast<TObject*>(old.get()), static_cast<TObject*>(leaf));

  // By default, the title of a branch spells out its leaf and type.
  const std::string_view title = branch.GetTitle();
  if (title.substr(0, title.find('/')) == old->GetTitle()) {
    branch.SetTitle(fmt::format("{}/{}", old->GetTitle(), code).c_str());
  }
}

void prepare_for_entries(TBranch& branch, const PlannedBranch& planned) {
  // Offsets are always stored, since ROOT generates wrong ones for some branches and older readers generate none.
  ROOT::TIOFeatures no_features;
  branch.SetIOFeatures(no_features);
  const auto varies = [](const LeafForm& leaf) { return leaf.type == Type::kText || !leaf.counter_branch.empty(); };
  const bool needs_offsets = planned.form.is_leaf_list() && std::ranges::any_of(planned.form.leaves, varies);
  if (needs_offsets || branch.GetEntryOffsetLen() != 0) BranchAccess::offset_count(branch) = kFirstOffsetCount;
  branch.TBranch::SetBasketSize(kFirstBasketBytes);
  // The bit describes only the model's own entries, and may not hold for those of other files.
  if (!planned.form.is_leaf_list()) branch.ResetBit(BranchAccess::kSharesNoObjects);
}

void link_counters(const TreePlan& plan, const Skeleton& skeleton) {
  for (std::size_t place = 0; place < plan.branches().size(); ++place) {
    const BranchForm& form = plan.branches()[place].form;
    if (skeleton.branches[place] == nullptr || !form.is_leaf_list()) continue;
    for (std::size_t index = 0; index < form.leaves.size(); ++index) {
      const LeafForm& array = form.leaves[index];
      if (array.counter_branch.empty()) continue;
      TLeaf& counter = leaf_at(*skeleton.branches[plan.index_of(array.counter_branch)], array.counter_leaf);
      counter.SetRange();
      leaf_at(*skeleton.branches[place], index).SetLeafCount(&counter);
    }
  }
}

/// Deletes the branches of the list, at any level, that are not kept.
void prune(TObjArray& branches, const std::unordered_set<const TBranch*>& kept) {
  for (int index = 0, count = branches.GetEntriesFast(); index < count; ++index) {
    auto* branch = static_cast<TBranch*>(branches.UncheckedAt(index));
    if (kept.contains(branch)) {
      prune(*branch->GetListOfBranches(), kept);
    } else {
      delete branches.RemoveAt(index);
    }
  }
  branches.Compress();
}

}  // namespace

void empty_tree(TTree& tree) {
  // Reset() would also clear the list of branches that the entries of the TBranchRef index into.
  TBranchRef* references = std::exchange(TreeAccess::reference_table(tree), nullptr);
  tree.Reset();
  if (references != nullptr) references->TBranch::Reset();
  TreeAccess::reference_table(tree) = references;
  tree.SetEntryList(nullptr);
  tree.SetEventList(nullptr);
  if (tree.GetListOfFriends() != nullptr) tree.GetListOfFriends()->Delete();
  tree.SetAutoFlush(kDefaultAutoFlush);
}

void set_compression(TBranch& branch, int compression) { BranchAccess::compression(branch) = compression; }

void name_friend(TTree& tree, const std::string& alias, const std::string& path) {
  TList*& friends = TreeAccess::friends(tree);
  if (friends == nullptr) friends = new TList;
  auto* element = new TFriendElement;
  element->SetName(alias.c_str());
  FriendAccess::tree_name(*element) = path;
  friends->Add(element);
}

Skeleton assemble_skeleton(const TreePlan& plan, std::vector<std::unique_ptr<TTree>> models) {
  std::vector<std::vector<TBranch*>> offered;
  offered.reserve(models.size());
  for (const auto& model : models) offered.push_back(model ? all_branches(*model) : std::vector<TBranch*>());

  Skeleton skeleton;
  bool has_foreign_leaves = false;
  for (const PlannedBranch& planned : plan.branches()) {
    TBranch* branch = planned.is_kept ? offered[planned.model][planned.number] : nullptr;
    skeleton.branches.push_back(branch);
    if (branch == nullptr) continue;
    const BranchForm& original = plan.models()[planned.model].forms[planned.number];
    if (original.leaves != planned.form.leaves) change_leaf_type(*branch, planned.form.leaves[0].type);
    has_foreign_leaves |= planned.is_widened || planned.model != 0;
    prepare_for_entries(*branch, planned);
  }
  link_counters(plan, skeleton);

  const std::unordered_set<const TBranch*> kept(skeleton.branches.begin(), skeleton.branches.end());
  std::vector<TLeaf*> leaves;
  for (const auto& model : models) {
    if (!model) continue;
    for (TLeaf* leaf : ROOT::Detail::TRangeStaticCast<TLeaf>(*model->GetListOfLeaves())) {
      if (kept.contains(leaf->GetBranch())) leaves.push_back(leaf);
    }
    model->GetListOfLeaves()->Clear();
    if (!kept.contains(model->GetBranchRef())) delete std::exchange(TreeAccess::reference_table(*model), nullptr);
    TObjArray& top = *model->GetListOfBranches();
    prune(top, kept);
    while (!top.IsEmpty()) top.RemoveLast();
  }

  skeleton.tree = std::move(models[0]);
  TTree& tree = *skeleton.tree;
  for (TLeaf* leaf : leaves) tree.GetListOfLeaves()->Add(leaf);
  for (std::size_t place = 0; place < skeleton.branches.size(); ++place) {
    TBranch* branch = skeleton.branches[place];
    if (branch == nullptr) continue;
    branch->SetTree(&tree);
    const BranchForm& form = plan.branches()[place].form;
    if (form.parent.empty() && !form.is_reference_table()) tree.GetListOfBranches()->Add(branch);
  }
  // A TNtuple binds this many branches to an array of its one type when it is read.
  const int columns = has_foreign_leaves ? 0 : tree.GetNbranches();
  NtupleAccess<TNtuple>::set_columns(tree, columns);
  NtupleAccess<TNtupleD>::set_columns(tree, columns);
  return skeleton;
}

}  // namespace skimdex::rootio
