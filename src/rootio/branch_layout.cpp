#include "rootio/branch_layout.h"

#include <TBranchElement.h>
#include <TBranchObject.h>
#include <TLeafC.h>
#include <TLeafObject.h>
#include <TStreamerElement.h>
#include <TVirtualStreamerInfo.h>

#include <algorithm>
#include <charconv>

#include "base/nested_columns.h"

namespace skimdex::rootio {
namespace {

using Info = TVirtualStreamerInfo;

/// Strips array dimensions from a name: `x[2][3]` becomes `x`.
std::string_view without_dimensions(std::string_view name) {
  while (name.ends_with(']')) {
    const std::size_t open = name.rfind('[');
    if (open == std::string_view::npos || open == 0) break;
    name = name.substr(0, open);
  }
  return name;
}

/// Returns the constant ones of dimensions like `[n][2][3]` if their product is `count`, or else {count}.
std::vector<std::uint32_t> fixed_sizes(std::string_view dimensions, int count) {
  LayoutNode array;
  for (std::size_t at = 0; at < dimensions.size();) {
    const std::size_t close = dimensions.find(']', at + 1);
    if (close == std::string_view::npos) break;
    std::uint32_t size = 0;
    if (std::from_chars(&dimensions[at + 1], &dimensions[close], size).ptr == &dimensions[close]) {
      array.sizes.push_back(size);
    }
    at = close + 1;
  }
  if (std::cmp_equal(array.fixed_count(), count)) return array.sizes;
  return count > 1 ? std::vector{static_cast<std::uint32_t>(count)} : std::vector<std::uint32_t>{};
}

std::optional<NumberFormat> number_format_of(const TLeaf& leaf) {
  const std::string_view kind = leaf.ClassName();
  if (kind == "TLeafD32" || kind == "TLeafF16") {
    // The title ends as `/d[min,max,bits]`, which ROOT parses as it does a member's comment.
    const std::string range(declaration_of(leaf).type);
    const bool is_double = kind == "TLeafD32";
    const TStreamerElement element("leaf", range.c_str(), 0, is_double ? Info::kDouble32 : Info::kFloat16,
                                   is_double ? "Double32_t" : "Float16_t");
    return NumberFormat::reduced(is_double ? Type::kDouble : Type::kFloat, element.GetFactor(), element.GetXmin());
  }
  if (kind.size() != std::string_view("TLeafI").size()) return std::nullopt;
  return NumberFormat::of_name(leaf.GetTypeName());
}

EntryLayout layout_of_leaves(TBranch& branch, const CounterColumns& counters) {
  const TObjArray& leaves = *branch.GetListOfLeaves();
  EntryLayout layout{.top = {.kind = NodeKind::kObject, .type_name = "list of leaves", .has_header = false}};
  for (TLeaf* leaf : ROOT::Detail::TRangeStaticCast<TLeaf>(leaves)) {
    const LeafDeclaration declared = declaration_of(*leaf);
    LayoutNode node{.kind = NodeKind::kText, .name = std::string(declared.name), .may_be_omitted = true};
    if (std::string_view(leaf->ClassName()) != "TLeafC") {
      const auto number = number_format_of(*leaf);
      if (!number || leaf->GetLenStatic() < 1) return {.top = {.type_name = leaf->ClassName()}};
      node.kind = NodeKind::kNumber;
      node.number = *number;
      node.sizes = fixed_sizes(declared.dimensions, leaf->GetLenStatic());
    }
    if (const TLeaf* counter = node.kind == NodeKind::kNumber ? leaf->GetLeafCount() : nullptr) {
      const int sibling = leaves.IndexOf(counter);
      if (const auto column = counters.find(counter); column != counters.end()) {
        node.extent = LayoutNode::Extent::kCounterInBranch;
        node.counter = layout.counters.size();
        layout.counters.push_back(column->second);
      } else if (sibling >= 0 && sibling < std::ssize(layout.top.children)) {
        node.extent = LayoutNode::Extent::kCounterInEntry;
        node.counter = sibling;
        layout.top.children[sibling].counter_slot = sibling;
      } else if (leaf == leaves.Last()) {
        node.extent = LayoutNode::Extent::kRestOfEntry;
      } else {
        return {.top = {.type_name = "list of leaves whose counter is not stored before it"}};
      }
    }
    layout.top.children.push_back(std::move(node));
  }
  if (layout.top.children.size() == 1) {
    layout.top = LayoutNode(layout.top.children[0]);
    layout.top.name.clear();
  }
  return layout;
}

LayoutNode member_node(TBranchElement& branch, const ClassRef& owner, ClassLayouts& classes) {
  // A plain number, or a fixed array of numbers, is fully described by its branch.
  const int code = branch.GetStreamerType();
  const auto* leaf = static_cast<const TLeaf*>(branch.GetListOfLeaves()->First());
  const auto number = code > 0 && code < Info::kOffsetP ? NumberFormat::of_code(code % Info::kOffsetL) : std::nullopt;
  if (number && leaf != nullptr) {
    LayoutNode node{.kind = NodeKind::kNumber, .number = *number, .is_status_bits = code == Info::kBits};
    const std::string_view name = branch.GetName();
    if (code > Info::kOffsetL)
      node.sizes = fixed_sizes(name.substr(without_dimensions(name).size()), leaf->GetLenStatic());
    if (node.sizes.empty() == (code < Info::kOffsetL)) return node;
  }
  LayoutNode node = classes.member_of(owner, without_dimensions(branch.GetName()), branch.GetID());
  node.name.clear();
  return node;
}

EntryLayout layout_of_element(TBranchElement& branch, ClassLayouts& classes, const CounterColumns& counters) {
  const ClassRef type{branch.GetClassName(), branch.GetClassVersion(), branch.GetCheckSum()};
  const int role = branch.GetType();
  if (role == TBranchElement::kClonesNode || role == TBranchElement::kSTLNode) {
    return {.top = {.kind = NodeKind::kSplitCount, .type_name = branch.GetClonesName()}};
  }
  if (role == TBranchElement::kClonesMemberNode || role == TBranchElement::kSTLMemberNode) {
    const auto count = counters.find(branch.GetBranchCount());
    if (count == counters.end() || branch.GetID() < 0) return {.top = {.type_name = "member of " + type.name}};
    return {.top = member_node(branch, type, classes), .counters = {count->second}, .is_split_member = true};
  }
  if (branch.GetID() >= 0) return {.top = member_node(branch, type, classes)};

  LayoutNode whole = classes.value_of(type);
  // Only a class with a streamer of its own, marked by a negative type, writes a header at the top of a branch.
  if (whole.kind == NodeKind::kObject && role >= 0) whole.has_header = false;
  if (whole.kind == NodeKind::kText) whole.is_framed = false;
  return {.top = std::move(whole)};
}

}  // namespace

LeafDeclaration declaration_of(const TLeaf& leaf) {
  const std::string_view name = leaf.GetName();
  const std::string_view title = leaf.GetTitle();
  // ROOT takes brackets and slashes out of a leaf's name, but other writers leave them in.
  const std::size_t start = title.starts_with(name) ? name.size() : 0;
  const std::size_t slash = std::min(title.find('/', start), title.size());
  const std::string_view head = title.substr(0, slash);
  const std::string_view type = title.substr(std::min(slash + 1, title.size()));
  const bool is_array = leaf.GetLeafCount() != nullptr || (leaf.GetLenStatic() > 1 && leaf.IsA() != TLeafC::Class());
  if (start > 0 && (start < slash ? title[start] == '[' : !is_array) && !is_nesting_part(name))
    return {name, head.substr(start), type};
  return {without_dimensions(name), head.substr(without_dimensions(head).size()), type};
}

std::string_view name_of_branch(TBranch& branch, bool is_top) {
  const std::string_view name = branch.GetName();
  const std::string_view bare = without_dimensions(name);
  if (!is_top || bare.size() == name.size() || is_nesting_part(name)) return bare;
  if (branch.IsA() != TBranch::Class() || branch.GetNleaves() != 1) return name;
  const LeafDeclaration leaf = declaration_of(*static_cast<const TLeaf*>(branch.GetListOfLeaves()->First()));
  const bool names_dimensions = leaf.name != name && !leaf.dimensions.empty() &&
                                (leaf.name == bare || leaf.dimensions == name.substr(bare.size()));
  return names_dimensions ? bare : name;
}

EntryLayout layout_of(TBranch& branch, ClassLayouts& classes, const CounterColumns& counters) {
  if (auto* element = dynamic_cast<TBranchElement*>(&branch)) return layout_of_element(*element, classes, counters);
  if (branch.IsA() == TBranch::Class()) return layout_of_leaves(branch, counters);
  const auto* leaf = dynamic_cast<TLeafObject*>(branch.GetListOfLeaves()->First());
  if (branch.IsA() == TBranchObject::Class() && leaf != nullptr) {
    return {.top = classes.value_of({branch.GetClassName()}), .starts_with_class_name = leaf->IsVirtual()};
  }
  return {.top = {.type_name = branch.ClassName()}};
}

}  // namespace skimdex::rootio
