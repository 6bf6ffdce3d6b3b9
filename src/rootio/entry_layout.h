// Describes the bytes of a branch's raw entries as a tree of nodes.
#pragma once

#include <algorithm>
#include <numeric>

#include "rootio/number_format.h"

class TBranch;

namespace skimdex::rootio {

/// A leaf, a data member, a base class, or the element of a collection.
struct LayoutNode {
  enum class Kind : std::uint8_t {
    kNumber,
    kText,
    kObject,          ///< Its `children`, in order.
    kPointer,         ///< Null, or a class tag and then `children[0]`. Has no child if the target is not to be read.
    kCollection,      ///< A count, and that many instances of `children[0]`.
    kRootCollection,  ///< A TClonesArray, TObjArray or TRefArray of `children[0]`. A TList gives only a count.
    kSplitCount,      ///< The size of a collection whose members have branches of their own.
    kTObject,
    kUnknown,  ///< Can only be skipped, by its byte count.
  };

  /// Where the length of a variable array of numbers comes from. Each of its elements has the fixed `sizes`.
  enum class Extent : std::uint8_t {
    kOnce,
    kCounterInEntry,   ///< An earlier node, whose `counter_slot` equals this node's `counter`.
    kCounterInBranch,  ///< The column EntryLayout::counters[counter].
    kPrefixed,         ///< A count just before the values.
    kRestOfEntry,
  };

  Kind kind = Kind::kUnknown;
  /// Empty for nodes that add nothing to a column's name: base classes, elements, and the top node.
  std::string name;
  /// The C++ type. It is not needed for numbers and text.
  std::string type_name;
  /// Fixed array dimensions.
  std::vector<std::uint32_t> sizes;
  std::vector<LayoutNode> children;
  /// True if this member has one byte count and version around all its instances.
  bool is_framed = false;

  NumberFormat number;
  Extent extent = Extent::kOnce;
  std::size_t counter = 0;
  /// Set if this number gives the length of a later node.
  std::optional<std::size_t> counter_slot;
  /// True if a byte before the values says whether the array is present.
  bool has_presence_byte = false;
  /// True for TObject::fBits, after which a referenced object has two more bytes.
  bool is_status_bits = false;
  /// True for a TRef. Its number is the fUniqueID of the object that it refers to.
  bool is_reference = false;

  /// True for a `char*` member, whose text has a four-byte length.
  bool has_wide_length = false;
  /// True for a C string leaf. Older ROOT versions write nothing at all for an empty one.
  bool may_be_omitted = false;

  /// True if the object starts with a byte count and its class's version or checksum.
  bool has_header = true;
  bool is_base = false;
  /// Unset for std::pair, which needs no streamer info in the file.
  std::optional<int> class_version;
  std::uint32_t class_checksum = 0;
  /// True for a map, whose pairs have no header.
  bool is_map = false;
  /// True for a collection of pointers to `children[0]`.
  bool holds_pointers = false;
  /// True for a collection whose elements may take no bytes, so that the entry's size does not limit their number.
  bool may_hold_empty_objects = false;
  /// True for a collection that must be tried on some entries even if its elements are numbers.
  bool is_tentative = false;

  /// The node's index within its layout, set by EntryLayout::number_nodes().
  std::size_t id = 0;

  [[nodiscard]] std::uint64_t fixed_count() const {
    return std::accumulate(sizes.begin(), sizes.end(), std::uint64_t{1}, std::multiplies());
  }
  /// Returns whether the number of elements can differ between entries.
  [[nodiscard]] bool varies() const {
    return kind == Kind::kPointer || kind == Kind::kCollection || kind == Kind::kRootCollection ||
           kind == Kind::kSplitCount || extent != Extent::kOnce;
  }
  /// Returns whether this is an object whose class and base classes have no data members.
  [[nodiscard]] bool is_empty_object() const {
    return kind == Kind::kObject && std::ranges::all_of(children, [](const LayoutNode& inner) {
             return inner.is_base && inner.is_empty_object();
           });
  }
  /// Returns whether a node that varies can be read where it lies in an array: each instance must tell its own length.
  [[nodiscard]] bool can_be_row() const {
    if (kind == Kind::kNumber) return extent == Extent::kPrefixed || extent == Extent::kCounterInEntry;
    return (kind == Kind::kCollection || kind == Kind::kRootCollection) && sizes.empty();
  }
};

using NodeKind = LayoutNode::Kind;

struct EntryLayout {
  LayoutNode top;
  std::size_t node_count = 0;
  /// The columns of earlier branches that give array lengths in this branch.
  std::vector<std::size_t> counters;
  /// True for a member of a split collection. An entry then holds `top` once for each element of `counters[0]`.
  bool is_split_member = false;
  /// True if each entry starts with the name of its class, as those of a TBranchObject may.
  bool starts_with_class_name = false;

  /// Assigns the ids of the nodes. Call it after any change to them.
  void number_nodes() {
    node_count = 0;
    number(top);
  }

 private:
  void number(LayoutNode& node) {
    node.id = node_count++;
    for (LayoutNode& inner : node.children) number(inner);
  }
};

struct BranchLayout {
  TBranch* branch = nullptr;
  EntryLayout layout;
};

}  // namespace skimdex::rootio
