// ROOT writes an object behind a pointer as a byte count, its class, and its members. The first use of a class in a
// cell spells its name; later uses, and later pointers to the same object, give the position of the first in the
// basket. Such a cell reads wrongly anywhere else. ROOT's own remedy, a table of displacements, also shifts null
// pointers, and uproot cannot read it.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "rootio/skim/class_catalog.h"

namespace skimdex {

struct CellPointers {
  /// The classes that the cell names.
  std::vector<std::string_view> classes;
  /// Where in the cell the positions of classes stand. To move the cell, shift them.
  std::vector<std::uint32_t> class_references;
  /// Whether the cell holds bytes that may be a position or may be data, and so must stay at its origin.
  bool is_pinned = false;
};

/// `origin` is the position in its basket at which the cell was written.
CellPointers scan_pointers(std::string_view cell, std::uint32_t origin, ClassCatalog& catalog);

}  // namespace skimdex
