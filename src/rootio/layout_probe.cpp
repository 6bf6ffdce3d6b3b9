#include "rootio/layout_probe.h"

#include <TBranch.h>

#include <algorithm>
#include <cstdlib>

#include "rootio/cell_decoder.h"

namespace skimdex {
namespace {

using PartKind = Part::Kind;

constexpr std::uint64_t kProbedEntries = 64;

bool needs_probe(const Part& part, bool in_array) {
  if (part.kind == PartKind::kCollection) return !in_array && needs_probe(part.parts[0], true);
  return part.kind == PartKind::kObject || part.kind == PartKind::kPointer || part.kind == PartKind::kRootCollection;
}

/// Calls `visitor` on each part that a column can come from, which leaves out arrays of arrays.
template <typename Visitor>
void for_each_readable(Part& part, bool in_array, const Visitor& visitor) {
  in_array = in_array || (part.kind != PartKind::kNumber && !part.sizes.empty());
  if (part.kind == PartKind::kUnknown || (part.varies() && in_array)) return;
  visitor(part);
  for (Part& inner : part.parts) for_each_readable(inner, in_array || part.varies(), visitor);
}

/// Gives up on the inside of a part: first on its elements, so that its length stays readable, then on all of it.
void give_up_on(Part& part) {
  if (part.varies() && !part.parts.empty() && part.parts[0].kind != PartKind::kUnknown) {
    part.parts[0] = {.type_name = part.parts[0].type_name};
  } else {
    part = {.name = part.name, .type_name = part.type_name, .sizes = part.sizes, .is_framed = part.is_framed};
  }
}

/// The part to give up on when `culprit` does not fit: itself, or the one around it if it is unknown already.
Part* part_to_blame(const Part* culprit, Part& part) {
  if (&part == culprit) return &part;
  for (Part& inner : part.parts) {
    if (Part* found = part_to_blame(culprit, inner)) return found->kind == PartKind::kUnknown ? &part : found;
  }
  return nullptr;
}

bool lacks_class(const Part& part) {
  return part.kind == PartKind::kRootCollection && part.parts.empty() &&
         (part.type_name == "TClonesArray" || part.type_name == "TObjArray");
}

/// Gives an array its element, from what CellDecoder::want_values() found.
void learn_class(Part& array, const std::string& name, ClassLayouts& classes) {
  const std::size_t mark = std::min(name.find(';'), name.size());
  const auto version = static_cast<int>(std::strtol(name.c_str() + std::min(mark + 1, name.size()), nullptr, 10));
  Part element = classes.clone_of({name.substr(0, mark), version});
  array.parts.push_back(element.kind == PartKind::kObject ? std::move(element) : Part{.type_name = name});
}

/// Decodes all that can be read of the first `entries`, and returns whether the layout stands as it is.
bool try_layout(CellLayout& layout, const Basket& basket, std::uint64_t entries, std::span<const std::uint32_t> counts,
                ClassLayouts& classes) {
  CellDecoder decoder(layout, {counts});
  Buffer<std::uint32_t> unused;
  std::map<Part*, ColumnData> found_classes;
  for_each_readable(layout.top, layout.is_split_member, [&](Part& part) {
    decoder.want_counts(part, unused);
    if (lacks_class(part)) decoder.want_values(part, found_classes[&part]);
  });
  try {
    decoder.decode(basket, 0, entries);
  } catch (const LayoutMismatch& mismatch) {
    Part* blamed = part_to_blame(mismatch.part, layout.top);
    give_up_on(blamed != nullptr ? *blamed : layout.top);
    return false;
  }
  std::erase_if(found_classes, [](const auto& found) { return found.second.texts.empty(); });
  for (const auto& [array, names] : found_classes) learn_class(*array, names.texts[0], classes);
  return found_classes.empty();
}

/// Only an element tells the class of a TObjArray, so this reads on from `entry` until each has had one.
void find_rare_classes(BranchCells& cells, std::uint64_t entry, ClassLayouts& classes, BasketReader& baskets) {
  CellLayout& layout = cells.layout;
  while (std::cmp_less(entry, cells.branch->GetEntries())) {
    CellDecoder decoder(layout, {});
    std::map<Part*, ColumnData> found_classes;
    for_each_readable(layout.top, layout.is_split_member, [&](Part& part) {
      if (lacks_class(part)) decoder.want_values(part, found_classes[&part]);
    });
    if (found_classes.empty()) return;
    try {
      const Basket& basket = baskets.basket_of(*cells.branch, entry);
      decoder.decode(basket, entry, basket.end_entry);
      entry = basket.end_entry;
    } catch (const Error&) {
      // Whether they are empty from here on cannot be known.
      for (auto& [array, names] : found_classes) names.texts.emplace_back();
    }
    for (const auto& [array, names] : found_classes) {
      if (!names.texts.empty()) learn_class(*array, names.texts[0], classes);
    }
    layout.number_parts();
  }
}

}  // namespace

void probe_layout(BranchCells& cells, const BranchCells* collection, ClassLayouts& classes, BasketReader& baskets) {
  CellLayout& layout = cells.layout;
  if (!needs_probe(layout.top, layout.is_split_member)) return;
  std::uint64_t entries = kProbedEntries;
  Buffer<std::uint32_t> counts;
  const Basket* basket = nullptr;
  try {
    if (collection != nullptr) {
      basket = &baskets.basket_of(*collection->branch, 0);
      entries = std::min(entries, basket->end_entry);
      CellDecoder decoder(collection->layout, {});
      decoder.want_counts(collection->layout.top, counts);
      decoder.decode(*basket, 0, entries);
      baskets.keep_for_later();
    }
    basket = &baskets.basket_of(*cells.branch, 0);
  } catch (const Error& error) {
    // Damage is for a read of this branch to report; it must not pass for an unknown type.
    if (error.code() != ErrorCode::kDamaged) throw;
    return find_rare_classes(cells, 0, classes, baskets);
  }
  entries = std::min(entries, basket->end_entry);
  while (layout.top.kind != PartKind::kUnknown && !try_layout(layout, *basket, entries, counts, classes)) {
    layout.number_parts();
  }
  baskets.keep_for_later();
  find_rare_classes(cells, entries, classes, baskets);
}

}  // namespace skimdex
