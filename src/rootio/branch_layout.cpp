#include "rootio/branch_layout.h"

#include <TBranchElement.h>
#include <TBranchObject.h>
#include <TLeafObject.h>
#include <TStreamerElement.h>
#include <TVirtualStreamerInfo.h>

#include <algorithm>
#include <charconv>

namespace skimdex {
namespace {

using Info = TVirtualStreamerInfo;
using PartKind = Part::Kind;

/// The numbers among the dimensions of `x[n][2][3]`, if they make up `count`; else `count` as one dimension.
std::vector<std::uint32_t> fixed_sizes(std::string_view declaration, int count) {
  Part array;
  for (std::size_t at = without_dimensions(declaration).size(); at < declaration.size();) {
    const std::size_t close = declaration.find(']', at);
    std::uint32_t size = 0;
    if (std::from_chars(&declaration[at + 1], &declaration[close], size).ptr == &declaration[close]) {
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
    const std::string title = leaf.GetTitle();
    const std::size_t slash = title.find('/');
    const std::string range = slash == std::string::npos ? "" : title.substr(slash + 1);
    const bool is_double = kind == "TLeafD32";
    const TStreamerElement element("leaf", range.c_str(), 0, is_double ? Info::kDouble32 : Info::kFloat16,
                                   is_double ? "Double32_t" : "Float16_t");
    return NumberFormat::packed(is_double ? Type::kDouble : Type::kFloat, element.GetFactor(), element.GetXmin());
  }
  if (kind.size() != std::string_view("TLeafI").size()) return std::nullopt;
  return NumberFormat::of_name(leaf.GetTypeName());
}

CellLayout layout_of_leaves(TBranch& branch, const CounterColumns& counters) {
  const TObjArray& leaves = *branch.GetListOfLeaves();
  CellLayout layout{.top = {.kind = PartKind::kObject, .type_name = "list of leaves", .has_header = false}};
  for (TLeaf* leaf : ROOT::Detail::TRangeStaticCast<TLeaf>(leaves)) {
    Part part{
        .kind = PartKind::kText, .name = std::string(without_dimensions(leaf->GetName())), .may_be_omitted = true};
    if (std::string_view(leaf->ClassName()) != "TLeafC") {
      const auto number = number_format_of(*leaf);
      if (!number || leaf->GetLenStatic() < 1) return {.top = {.type_name = leaf->ClassName()}};
      const std::string_view title = leaf->GetTitle();
      part.kind = PartKind::kNumber;
      part.number = *number;
      part.sizes = fixed_sizes(title.substr(0, title.find('/')), leaf->GetLenStatic());
    }
    if (const TLeaf* counter = part.kind == PartKind::kNumber ? leaf->GetLeafCount() : nullptr) {
      const int sibling = leaves.IndexOf(counter);
      if (const auto column = counters.find(counter); column != counters.end()) {
        part.extent = Part::Extent::kCounterInBranch;
        part.counter = layout.counters.size();
        layout.counters.push_back(column->second);
      } else if (sibling >= 0 && sibling < std::ssize(layout.top.parts)) {
        part.extent = Part::Extent::kCounterInCell;
        part.counter = sibling;
        layout.top.parts[sibling].counter_slot = sibling;
      } else if (leaf == leaves.Last()) {
        part.extent = Part::Extent::kRestOfCell;
      } else {
        return {.top = {.type_name = "list of leaves whose counter is not stored before it"}};
      }
    }
    layout.top.parts.push_back(std::move(part));
  }
  if (layout.top.parts.size() == 1) {
    layout.top = Part(layout.top.parts[0]);
    layout.top.name.clear();
  }
  return layout;
}

Part member_part(TBranchElement& branch, const ClassRef& owner, ClassLayouts& classes) {
  // The branch says all about a plain number or a fixed array of them.
  const int code = branch.GetStreamerType();
  const auto* leaf = static_cast<const TLeaf*>(branch.GetListOfLeaves()->First());
  const auto number = code > 0 && code < Info::kOffsetP ? NumberFormat::of_code(code % Info::kOffsetL) : std::nullopt;
  if (number && leaf != nullptr) {
    Part part{.kind = PartKind::kNumber, .number = *number, .is_status_bits = code == Info::kBits};
    if (code > Info::kOffsetL) part.sizes = fixed_sizes(branch.GetName(), leaf->GetLenStatic());
    if (part.sizes.empty() == (code < Info::kOffsetL)) return part;
  }
  Part part = classes.member_of(owner, without_dimensions(branch.GetName()), branch.GetID());
  part.name.clear();
  return part;
}

CellLayout layout_of_element(TBranchElement& branch, ClassLayouts& classes, const CounterColumns& counters) {
  const ClassRef type{branch.GetClassName(), branch.GetClassVersion(), branch.GetCheckSum()};
  const int role = branch.GetType();
  if (role == TBranchElement::kClonesNode || role == TBranchElement::kSTLNode) {
    return {.top = {.kind = PartKind::kSplitCount, .type_name = branch.GetClonesName()}};
  }
  if (role == TBranchElement::kClonesMemberNode || role == TBranchElement::kSTLMemberNode) {
    const auto count = counters.find(branch.GetBranchCount());
    if (count == counters.end() || branch.GetID() < 0) return {.top = {.type_name = "member of " + type.name}};
    return {.top = member_part(branch, type, classes), .counters = {count->second}, .is_split_member = true};
  }
  if (branch.GetID() >= 0) return {.top = member_part(branch, type, classes)};

  Part whole = classes.value_of(type);
  // Only a class with a streamer of its own, marked by a negative type, writes a header at the top of a branch.
  if (whole.kind == PartKind::kObject && role >= 0) whole.has_header = false;
  if (whole.kind == PartKind::kText) whole.is_framed = false;
  return {.top = std::move(whole)};
}

}  // namespace

std::string_view without_dimensions(std::string_view name) {
  while (name.ends_with(']')) {
    const std::size_t open = name.rfind('[');
    if (open == std::string_view::npos || open == 0) break;
    name = name.substr(0, open);
  }
  return name;
}

CellLayout layout_of(TBranch& branch, ClassLayouts& classes, const CounterColumns& counters) {
  if (auto* element = dynamic_cast<TBranchElement*>(&branch)) return layout_of_element(*element, classes, counters);
  if (branch.IsA() == TBranch::Class()) return layout_of_leaves(branch, counters);
  const auto* leaf = dynamic_cast<TLeafObject*>(branch.GetListOfLeaves()->First());
  if (branch.IsA() == TBranchObject::Class() && leaf != nullptr) {
    return {.top = classes.value_of({branch.GetClassName()}), .starts_with_class_name = leaf->IsVirtual()};
  }
  return {.top = {.type_name = branch.ClassName()}};
}

}  // namespace skimdex
