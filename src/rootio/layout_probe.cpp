#include "rootio/layout_probe.h"

#include <algorithm>
#include <cstdlib>

#include "rootio/cell_decoder.h"

namespace skimdex {
namespace {

using Kind = Part::Kind;

constexpr std::uint64_t kProbedEntries = 64;

bool needs_probe(const Part& part, bool in_array) {
  if (part.kind == Kind::kCollection) return !in_array && needs_probe(part.parts[0], true);
  return part.kind == Kind::kObject || part.kind == Kind::kPointer || part.kind == Kind::kRootCollection;
}

/// Calls `visitor` on each part that a column can come from, which leaves out arrays of arrays.
template <typename Visitor>
void for_each_readable(Part& part, bool in_array, const Visitor& visitor) {
  in_array = in_array || (part.kind != Kind::kNumber && !part.sizes.empty());
  if (part.kind == Kind::kUnknown || (part.varies() && in_array)) return;
  visitor(part);
  for (Part& inner : part.parts) for_each_readable(inner, in_array || part.varies(), visitor);
}

/// Gives up on the inside of a part: first on its elements, so that its length stays readable, then on all of it.
void give_up_on(Part& part) {
  if (part.varies() && !part.parts.empty() && part.parts[0].kind != Kind::kUnknown) {
    part.parts[0] = {.type_name = part.parts[0].type_name};
  } else {
    part = {.name = part.name, .type_name = part.type_name, .sizes = part.sizes, .is_framed = part.is_framed};
  }
}

/// The part to give up on when `culprit` does not fit: itself, or the one around it if it is unknown already.
Part* part_to_blame(const Part* culprit, Part& part) {
  if (&part == culprit) return &part;
  for (Part& inner : part.parts) {
    if (Part* found = part_to_blame(culprit, inner)) return found->kind == Kind::kUnknown ? &part : found;
  }
  return nullptr;
}

/// Decodes all that can be read of the first `entries`, and returns whether the layout stands as it is.
bool try_layout(CellLayout& layout, const Basket& basket, std::uint64_t entries, std::span<const std::uint32_t> counts,
                ClassLayouts& classes) {
  CellDecoder decoder(layout, {counts});
  Buffer<std::uint32_t> unused;
  std::map<Part*, ColumnData> clone_classes;
  for_each_readable(layout.top, layout.is_split_member, [&](Part& part) {
    decoder.want_counts(part, unused);
    if (part.kind == Kind::kRootCollection && part.type_name == "TClonesArray" && part.parts.empty()) {
      decoder.want_values(part, clone_classes[&part]);
    }
  });
  try {
    decoder.decode(basket, 0, entries);
  } catch (const LayoutMismatch& mismatch) {
    Part* blamed = part_to_blame(mismatch.part, layout.top);
    give_up_on(blamed != nullptr ? *blamed : layout.top);
    return false;
  }
  for (const auto& [array, stored] : clone_classes) {
    const std::string& name = stored.texts.at(0);
    const std::size_t mark = std::min(name.find(';'), name.size());
    const auto version = static_cast<int>(std::strtol(name.c_str() + std::min(mark + 1, name.size()), nullptr, 10));
    Part clone = classes.clone_of({name.substr(0, mark), version});
    array->parts.push_back(clone.kind == Kind::kObject ? std::move(clone) : Part{.type_name = name});
  }
  return clone_classes.empty();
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
    if (error.code() == ErrorCode::kDamaged) return;
    throw;
  }
  entries = std::min(entries, basket->end_entry);
  while (layout.top.kind != Kind::kUnknown && !try_layout(layout, *basket, entries, counts, classes)) {
    layout.number_parts();
  }
  baskets.keep_for_later();
}

}  // namespace skimdex
