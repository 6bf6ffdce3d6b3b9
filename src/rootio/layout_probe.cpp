#include "rootio/layout_probe.h"

#include <TBranch.h>

#include <algorithm>
#include <cstdlib>

#include "rootio/entry_decoder.h"

namespace skimdex::rootio {
namespace {

constexpr std::uint64_t kProbedEntries = 64;

bool needs_probe(const LayoutNode& node) {
  if (node.kind == NodeKind::kCollection)
    return node.is_tentative || node.holds_pointers || needs_probe(node.children[0]);
  return node.is_reference || node.kind == NodeKind::kObject || node.kind == NodeKind::kPointer ||
         node.kind == NodeKind::kRootCollection;
}

/// Calls `visitor` on each node that can give a column.
template <typename Visitor>
void for_each_readable(LayoutNode& node, bool in_array, const Visitor& visitor) {
  in_array = in_array || (node.kind != NodeKind::kNumber && !node.sizes.empty());
  if (node.kind == NodeKind::kUnknown || (node.varies() && in_array && !node.can_be_row())) return;
  visitor(node);
  for (LayoutNode& inner : node.children) for_each_readable(inner, in_array || node.varies(), visitor);
}

/// Marks a node's elements as unknown, so that its length stays readable. Failing that, marks the node itself.
void mark_unknown(LayoutNode& node) {
  if (node.varies() && !node.children.empty() && node.children[0].kind != NodeKind::kUnknown) {
    node.children[0] = {.type_name = node.children[0].type_name};
  } else {
    node = {.name = node.name, .type_name = node.type_name, .sizes = node.sizes, .is_framed = node.is_framed};
  }
}

/// Returns the node to mark as unknown after a mismatch: `culprit`, or its parent if `culprit` is already unknown.
LayoutNode* node_to_blame(const LayoutNode* culprit, LayoutNode& node) {
  if (&node == culprit) return &node;
  for (LayoutNode& inner : node.children) {
    if (LayoutNode* found = node_to_blame(culprit, inner)) return found->kind == NodeKind::kUnknown ? &node : found;
  }
  return nullptr;
}

bool lacks_class(const LayoutNode& node) {
  return node.kind == NodeKind::kRootCollection && node.children.empty() &&
         (node.type_name == "TClonesArray" || node.type_name == "TObjArray");
}

/// Sets the layout of an array's elements from the class name that EntryDecoder::want_values() found.
void set_element_class(LayoutNode& array, const std::string& name, ClassLayouts& classes) {
  const std::size_t separator = std::min(name.find(';'), name.size());
  const auto version = static_cast<int>(std::strtol(name.c_str() + std::min(separator + 1, name.size()), nullptr, 10));
  LayoutNode element = classes.clone_of({name.substr(0, separator), version});
  array.children.push_back(element.kind == NodeKind::kObject ? std::move(element) : LayoutNode{.type_name = name});
}

/// Decodes the first `entries` entries. Returns true if the layout fits as it is, and false after amending it.
bool try_layout(EntryLayout& layout, const Basket& basket, std::uint64_t entries, std::span<const std::uint32_t> counts,
                ClassLayouts& classes) {
  EntryDecoder decoder(layout, {counts});
  Buffer<std::uint32_t> unused;
  std::map<LayoutNode*, ColumnData> found_classes;
  for_each_readable(layout.top, layout.is_split_member, [&](LayoutNode& node) {
    decoder.want_counts(node, unused);
    if (lacks_class(node)) decoder.want_values(node, found_classes[&node]);
  });
  try {
    decoder.decode(basket, 0, entries);
  } catch (const LayoutMismatch& mismatch) {
    LayoutNode* blamed = node_to_blame(mismatch.node, layout.top);
    mark_unknown(blamed != nullptr ? *blamed : layout.top);
    return false;
  }
  std::erase_if(found_classes, [](const auto& found) { return found.second.texts.empty(); });
  for (const auto& [array, names] : found_classes) set_element_class(*array, names.texts[0], classes);
  return found_classes.empty();
}

/// A TObjArray's class shows only in its elements, so this reads on from `entry` until each array has had one.
void find_element_classes(BranchLayout& stored, std::uint64_t entry, ClassLayouts& classes, BasketReader& baskets) {
  EntryLayout& layout = stored.layout;
  // The members of a split collection cannot be decoded without its counts.
  while (!layout.is_split_member && std::cmp_less(entry, stored.branch->GetEntries())) {
    EntryDecoder decoder(layout, {});
    std::map<LayoutNode*, ColumnData> found_classes;
    for_each_readable(layout.top, layout.is_split_member, [&](LayoutNode& node) {
      if (lacks_class(node)) decoder.want_values(node, found_classes[&node]);
    });
    if (found_classes.empty()) return;
    try {
      const Basket& basket = baskets.basket_of(*stored.branch, entry);
      decoder.decode(basket, entry, basket.end_entry);
      entry = basket.end_entry;
    } catch (const Error&) {
      // Whether the arrays stay empty from here on cannot be known.
      for (auto& [array, names] : found_classes) names.texts.emplace_back();
    }
    for (const auto& [array, names] : found_classes) {
      if (!names.texts.empty()) set_element_class(*array, names.texts[0], classes);
    }
    layout.number_nodes();
  }
}

}  // namespace

void probe_layout(BranchLayout& stored, const BranchLayout* collection, ClassLayouts& classes, BasketReader& baskets) {
  EntryLayout& layout = stored.layout;
  if (!needs_probe(layout.top)) return;
  std::uint64_t entries = kProbedEntries;
  Buffer<std::uint32_t> counts;
  const Basket* basket = nullptr;
  try {
    if (collection != nullptr) {
      basket = &baskets.basket_of(*collection->branch, 0);
      entries = std::min(entries, basket->end_entry);
      EntryDecoder decoder(collection->layout, {});
      decoder.want_counts(collection->layout.top, counts);
      decoder.decode(*basket, 0, entries);
      baskets.keep_for_later();
    }
    basket = &baskets.basket_of(*stored.branch, 0);
  } catch (const Error& error) {
    // A later read of this branch reports the damage, which must not be mistaken for an unknown type.
    if (error.code() != ErrorCode::kDamaged) throw;
    return find_element_classes(stored, 0, classes, baskets);
  }
  entries = std::min(entries, basket->end_entry);
  while (layout.top.kind != NodeKind::kUnknown && !try_layout(layout, *basket, entries, counts, classes)) {
    layout.number_nodes();
  }
  baskets.keep_for_later();
  find_element_classes(stored, entries, classes, baskets);
}

}  // namespace skimdex::rootio
