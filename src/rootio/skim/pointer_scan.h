// ROOT writes an object behind a pointer as a byte count, its class, and its members. The first use of a class in a raw
// entry spells out its name. Later uses, and later pointers to the same object, give the position of the first use in
// the basket, so such an entry reads wrongly at any other position. ROOT's own remedy, a table of displacements, also
// shifts null pointers, and uproot cannot read it.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "rootio/skim/class_catalog.h"

namespace skimdex::rootio {

struct EntryPointers {
  /// The classes that the entry names.
  std::vector<std::string_view> classes;
  /// The offsets in the entry of the words that hold class positions. Moving the entry means adjusting those words.
  std::vector<std::uint32_t> class_references;
  /// True if some bytes could be either a position or data, so that the entry must keep its original position.
  bool is_pinned = false;
};

/// Finds the positions stored in a raw entry. `origin` is the position in its basket at which it was written.
EntryPointers scan_pointers(std::string_view raw_entry, std::uint32_t origin, ClassCatalog& catalog);

}  // namespace skimdex::rootio
