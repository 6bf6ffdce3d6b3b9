// RNTuple fields made from their descriptions alone. ROOT's own emulation of unknown classes cannot be written, loses
// their versions, and aborts on type names that an older ROOT spelled differently.
#pragma once

#include <ROOT/RFieldBase.hxx>
#include <ROOT/RNTupleDescriptor.hxx>
#include <functional>

namespace skimdex {

using FieldFilter = std::function<bool(const ROOT::RFieldDescriptor&)>;

/// A field that reads the described one and is stored under the same description, less the members that are not kept.
/// It must not be cloned, which would rename its collections. Throws ROOT::RException if it needs a dictionary.
std::unique_ptr<ROOT::RFieldBase> make_stored_field(const ROOT::RNTupleDescriptor& ntuple,
                                                    const ROOT::RFieldDescriptor& field, const FieldFilter& is_kept);

}  // namespace skimdex
