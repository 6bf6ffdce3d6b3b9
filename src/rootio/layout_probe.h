#pragma once

#include "rootio/basket_reader.h"
#include "rootio/class_layouts.h"

namespace skimdex::rootio {

/// Tests a layout on the first entries of its branch, since a custom streamer need not follow the file's streamer info.
/// Nodes that do not fit become unknown, and each TClonesArray and TObjArray gets the class of its elements.
/// `collection` is the split collection that the branch is a member of, or null. Reads nothing for plain values.
void probe_layout(BranchLayout& stored, const BranchLayout* collection, ClassLayouts& classes, BasketReader& baskets);

}  // namespace skimdex::rootio
