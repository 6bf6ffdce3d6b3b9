// An RNTuple keeps each field in up to two columns. Their elements mean something only within their cluster: an offset
// says where a collection ends, and a switch where a variant's value is. A *stream* is such a column in a form that can
// be cut and joined anywhere, with lengths in place of offsets and tags in place of switches.
#pragma once

#include <ROOT/RColumnElementBase.hxx>
#include <ROOT/RNTupleDescriptor.hxx>

#include "base/column.h"

namespace skimdex::rootio {

struct NtupleStream {
  enum class Role : std::uint8_t { kValues, kLengths, kTags };

  ROOT::DescriptorId_t field = 0;
  /// The column's place among those of its field.
  std::uint32_t index = 0;
  Role role = Role::kValues;
  /// The type of its elements. Lengths and tags are 32 bits wide, and an unknown type is Type::kOpaque.
  Type type = Type::kOpaque;
};

/// Lists the streams of all fields that are not projected, parents first. RNTuples of one layout have the same list.
std::vector<NtupleStream> streams_of(const ROOT::RNTupleDescriptor& ntuple);

/// Returns what converts between the pages of `column` and its elements in memory: values of the stream's type, or
/// offsets of 64 bits. Switches are left as they are stored.
std::unique_ptr<ROOT::Internal::RColumnElementBase> codec_of(const NtupleStream& stream,
                                                             const ROOT::RColumnDescriptor& column);

/// Call these in place of the codec's Pack() and Unpack(). Where both forms are alike, those copy `count` bytes only.
void pack_elements(const ROOT::Internal::RColumnElementBase& codec, const char* elements, std::size_t count,
                   char* page);
void unpack_elements(const ROOT::Internal::RColumnElementBase& codec, const char* page, std::size_t count,
                     char* elements);

/// The stored form of a switch.
struct [[gnu::packed]] StoredSwitch {
  std::uint64_t index;
  /// It counts the variant's alternatives from 1, and is 0 for no value.
  std::uint32_t tag;
};

}  // namespace skimdex::rootio
