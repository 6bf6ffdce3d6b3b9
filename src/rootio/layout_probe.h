#pragma once

#include "rootio/basket_reader.h"
#include "rootio/class_layouts.h"

namespace skimdex {

/// Tries a layout on the first entries of its branch, since a hand-written streamer need not follow the file's
/// description of its class. What does not fit becomes unknown, and each TClonesArray and TObjArray learns its class.
/// `collection` is the split collection of which the branch is a member, or null. Reads nothing for plain values.
void probe_layout(BranchCells& cells, const BranchCells* collection, ClassLayouts& classes, BasketReader& baskets);

}  // namespace skimdex
