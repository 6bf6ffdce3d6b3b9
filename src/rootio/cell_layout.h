// What the bytes of a cell mean, as a tree of parts.
#pragma once

#include <numeric>

#include "rootio/number_format.h"

class TBranch;

namespace skimdex {

/// A leaf, a data member, a base class, or the element of a collection.
struct Part {
  enum class Kind : std::uint8_t {
    kNumber,
    kText,
    kObject,          ///< Its `parts`, in order.
    kPointer,         ///< Null, or a class tag and then `parts[0]`, which is absent if it is not to be read.
    kCollection,      ///< A count, and that many of `parts[0]`.
    kRootCollection,  ///< A TClonesArray or TObjArray of `parts[0]`; a TRefArray or TList, which has only a count.
    kSplitCount,      ///< The size of a collection whose members have branches of their own.
    kTObject,
    kTRef,
    kUnknown,  ///< Can only be skipped, by its byte count.
  };

  /// What says how many times a number's fixed `sizes` repeat.
  enum class Extent : std::uint8_t {
    kOnce,
    kCounterInCell,    ///< An earlier part, whose `counter_slot` is this part's `counter`.
    kCounterInBranch,  ///< CellLayout::counters[counter].
    kPrefixed,         ///< A count just before the values.
    kRestOfCell,
  };

  Kind kind = Kind::kUnknown;
  /// Empty for what adds nothing to a column's name: base classes, elements, and the top part.
  std::string name;
  /// The C++ type, of all but numbers and text.
  std::string type_name;
  /// Fixed array dimensions.
  std::vector<std::uint32_t> sizes;
  std::vector<Part> parts;
  /// As a member, it has one byte count and version around all its instances.
  bool is_framed = false;

  NumberFormat number;
  Extent extent = Extent::kOnce;
  std::size_t counter = 0;
  /// Set on a number that gives the length of a later part.
  std::optional<std::size_t> counter_slot;
  /// A byte before the values says whether the array is there at all.
  bool has_presence_byte = false;
  /// TObject::fBits, after which a referenced object has two more bytes.
  bool is_status_bits = false;

  /// Text with a four-byte length: a `char*` member.
  bool has_wide_length = false;
  /// A C string leaf, for which older ROOT versions write nothing at all when it is empty.
  bool may_be_omitted = false;

  /// An object that starts with its byte count and its class's version or checksum.
  bool has_header = true;
  bool is_base = false;
  /// Unset for a class that the file need not describe: std::pair.
  std::optional<int> class_version;
  std::uint32_t class_checksum = 0;
  /// A collection whose pairs have no header.
  bool is_map = false;

  /// The part's number in its layout.
  std::size_t id = 0;

  [[nodiscard]] std::uint64_t fixed_count() const {
    return std::accumulate(sizes.begin(), sizes.end(), std::uint64_t{1}, std::multiplies());
  }
  /// Whether the number of its elements differs between entries.
  [[nodiscard]] bool varies() const {
    return kind == Kind::kPointer || kind == Kind::kCollection || kind == Kind::kRootCollection ||
           kind == Kind::kSplitCount || extent != Extent::kOnce;
  }
};

struct CellLayout {
  Part top;
  std::size_t part_count = 0;
  /// The columns, all in earlier branches, whose values or lengths give lengths here.
  std::vector<std::size_t> counters;
  /// A member of a split collection: a cell holds `top` once for each element that `counters[0]` counts.
  bool is_split_member = false;
  /// A TBranchObject's cells may start with the name of their class.
  bool starts_with_class_name = false;

  /// Call after any change to the parts.
  void number_parts() {
    part_count = 0;
    number(top);
  }

 private:
  void number(Part& part) {
    part.id = part_count++;
    for (Part& inner : part.parts) number(inner);
  }
};

struct BranchCells {
  TBranch* branch = nullptr;
  CellLayout layout;
};

}  // namespace skimdex
