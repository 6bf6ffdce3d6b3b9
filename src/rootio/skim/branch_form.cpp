#include "rootio/skim/branch_form.h"

#include <TBranchElement.h>
#include <TBranchRef.h>
#include <TLeaf.h>
#include <TRefTable.h>
#include <TTree.h>
#include <fmt/ranges.h>

#include <unordered_map>
#include <unordered_set>

#include "base/checksum.h"
#include "base/text.h"

namespace skimdex::rootio {
namespace {

using KeyOfBranch = std::unordered_map<const TBranch*, std::string>;

/// Calls `visit(branch, parent)` on each branch, parents first.
template <typename Visitor>
void walk(TObjArray& branches, TBranch* parent, const Visitor& visit) {
  for (TObject* object : branches) {
    auto* branch = static_cast<TBranch*>(object);
    visit(branch, parent);
    walk(*branch->GetListOfBranches(), branch, visit);
  }
}

template <typename Visitor>
void walk(TTree& tree, const Visitor& visit) {
  walk(*tree.GetListOfBranches(), nullptr, visit);
  if (tree.GetBranchRef() != nullptr) visit(tree.GetBranchRef(), nullptr);
}

Type type_in_form(const TLeaf& leaf, std::string_view leaf_class) {
  if (leaf_class.size() != std::string_view("TLeafX").size()) return Type::kOpaque;
  const bool is_unsigned = leaf.IsUnsigned();
  switch (leaf_class.back()) {
    case 'O': return Type::kBool;
    case 'B': return is_unsigned ? Type::kUInt8 : Type::kInt8;
    case 'S': return is_unsigned ? Type::kUInt16 : Type::kInt16;
    case 'I': return is_unsigned ? Type::kUInt32 : Type::kInt32;
    case 'G':
    case 'L': return is_unsigned ? Type::kUInt64 : Type::kInt64;
    case 'F': return Type::kFloat;
    case 'D': return Type::kDouble;
    case 'C': return Type::kText;
    default: return Type::kOpaque;
  }
}

/// Returns the bracketed parts of a leaf's title, except the one that names its counter.
std::string shape_of(const TLeaf& leaf) {
  const std::string_view title = leaf.GetTitle();
  std::size_t begin = title.find('[');
  if (leaf.GetLeafCount() != nullptr && begin != std::string_view::npos) begin = title.find('[', begin + 1);
  const std::size_t end = title.rfind(']');
  return begin < end && end != std::string_view::npos ? std::string(title.substr(begin, end + 1 - begin)) : "";
}

void add_counter(BranchForm& form, const TBranch* counter, const KeyOfBranch& keys) {
  if (const auto found = keys.find(counter); found != keys.end()) form.counters.push_back(found->second);
}

void describe_leaves(TBranch& branch, const KeyOfBranch& keys, BranchForm& form) {
  for (TObject* object : *branch.GetListOfLeaves()) {
    const auto& leaf = static_cast<const TLeaf&>(*object);
    LeafForm& described = form.leaves.emplace_back();
    described.name = leaf.GetName();
    described.leaf_class = leaf.ClassName();
    described.type = type_in_form(leaf, described.leaf_class);
    // A C string leaf's length is that of the longest string in its file, so it is not part of the form.
    if (described.type != Type::kText) {
      described.length = leaf.GetLenStatic();
      described.shape = shape_of(leaf);
    }
    const TLeaf* counter = leaf.GetLeafCount();
    if (counter == nullptr) continue;
    const auto found = keys.find(counter->GetBranch());
    described.counter_branch = found != keys.end() ? found->second : counter->GetName();
    if (found != keys.end()) described.counter_leaf = counter->GetBranch()->GetListOfLeaves()->IndexOf(counter);
    form.counters.push_back(described.counter_branch);
  }
}

/// Gives access to the protected lists that the entries of a TBranchRef index into.
struct ReferenceLists : TRefTable {
  static std::string digest_of(const TRefTable& table) {
    std::vector<std::string> names = table.*(&ReferenceLists::fProcessGUIDs);
    if (table.GetParents() != nullptr) {
      for (const TObject* parent : *table.GetParents()) names.emplace_back(parent->GetName());
    }
    return digest(encode(names));
  }
};

void describe_class(TBranch& branch, const KeyOfBranch& keys, BranchForm& form) {
  form.branch_class = branch.ClassName();
  if (form.is_leaf_list()) return;
  form.held_class = branch.GetClassName();
  if (auto* element = dynamic_cast<TBranchElement*>(&branch)) {
    add_counter(form, element->GetBranchCount(), keys);
    add_counter(form, element->GetBranchCount2(), keys);
    const bool is_split = !branch.GetListOfBranches()->IsEmpty();
    // The version and checksum of a standard container follow the writer's ROOT and compiler, not the stored form.
    if (element->GetID() < 0 && element->GetType() <= 0 && !is_split &&
        (!item_class(form.held_class).empty() || form.held_class == "string")) {
      return;
    }
    form.class_layout =
        fmt::format("version {}, checksum {:#x}, member {}, node {}/{}{}{}", element->GetClassVersion(),
                    element->GetCheckSum(), element->GetID(), element->GetType(), element->GetStreamerType(),
                    *element->GetClonesName() != 0 ? " of " : "", element->GetClonesName());
    if (is_split) form.class_layout += ", split";
  } else if (const auto* references = dynamic_cast<TBranchRef*>(&branch)) {
    if (references->GetRefTable() != nullptr) form.class_layout = ReferenceLists::digest_of(*references->GetRefTable());
  }
}

/// Joins the names of a parent and its member. ROOT repeats some parents' names in their members, but not all.
std::string dotted(std::string_view parent, std::string_view name) {
  name = name.substr(0, name.find('['));
  if (name.ends_with('.')) name.remove_suffix(1);
  if (parent.empty()) return std::string(name);
  for (std::size_t start = 0;;) {
    const std::string_view tail = parent.substr(start);
    if (name.starts_with(tail) && name.substr(tail.size()).starts_with('.')) {
      return fmt::format("{}{}", parent.substr(0, start), name);
    }
    start = parent.find('.', start);
    if (start++ == std::string_view::npos) return fmt::format("{}.{}", parent, name);
  }
}

}  // namespace

TreeBranches::TreeBranches(TTree& tree) {
  KeyOfBranch keys;
  std::unordered_set<std::string> taken;
  std::unordered_map<const TBranch*, std::size_t> places;
  walk(tree, [&](TBranch* branch, TBranch* parent) {
    BranchForm form;
    form.name = branch->GetName();
    if (parent != nullptr) form.parent = keys.at(parent);
    form.dotted_name = dotted(parent != nullptr ? forms[places.at(parent)].dotted_name : "", form.name);
    form.key = parent != nullptr ? form.parent + '/' + form.name : form.name;
    // ROOT lets siblings share a name.
    while (!taken.insert(form.key).second) form.key += '\'';
    keys.emplace(branch, form.key);
    if (!branch->GetListOfBranches()->IsEmpty()) places.emplace(branch, forms.size());
    branches.push_back(branch);
    forms.push_back(std::move(form));
  });
  for (std::size_t index = 0; index < branches.size(); ++index) {
    describe_class(*branches[index], keys, forms[index]);
    describe_leaves(*branches[index], keys, forms[index]);
  }
}

std::uint64_t TreeBranches::layout() const { return checksum(encode(forms)); }

std::vector<TBranch*> all_branches(TTree& tree) {
  std::vector<TBranch*> branches;
  walk(tree, [&](TBranch* branch, TBranch*) { branches.push_back(branch); });
  return branches;
}

std::string_view item_class(std::string_view container) {
  for (const std::string_view prefix : {"vector<", "ROOT::VecOps::RVec<"}) {
    if (!container.starts_with(prefix)) continue;
    return trimmed(container.substr(prefix.size(), container.size() - prefix.size() - 1));
  }
  return {};
}

std::string type_in_words(const BranchForm& form) {
  if (!form.is_leaf_list()) {
    return form.class_layout.empty() ? form.held_class : fmt::format("{} ({})", form.held_class, form.class_layout);
  }
  std::vector<std::string> words;
  for (const LeafForm& leaf : form.leaves) {
    std::string& word = words.emplace_back(leaf.type == Type::kOpaque ? leaf.leaf_class : name_of(leaf.type));
    if (form.leaves.size() > 1 || leaf.name != form.dotted_name) word += ' ' + leaf.name;
    if (!leaf.counter_branch.empty()) word += '[' + leaf.counter_branch + ']';
    word += leaf.shape;
  }
  return fmt::format("{}", fmt::join(words, ", "));
}

}  // namespace skimdex::rootio
