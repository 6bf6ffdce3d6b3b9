// Builds RNTuple fields from their descriptors alone. ROOT's own emulation of unknown classes cannot be written, loses
// their versions, and aborts on type names that an older ROOT spelled differently.
#pragma once

#include <ROOT/RFieldBase.hxx>
#include <ROOT/RNTupleDescriptor.hxx>
#include <functional>

namespace skimdex::rootio {

using FieldFilter = std::function<bool(const ROOT::RFieldDescriptor&)>;

/// Returns a field that reads `field` and is written with the same descriptor, minus the members that are not kept. Do
/// not clone it, which would rename its collections. Throws ROOT::RException if it needs a dictionary.
std::unique_ptr<ROOT::RFieldBase> make_stored_field(const ROOT::RNTupleDescriptor& ntuple,
                                                    const ROOT::RFieldDescriptor& field, const FieldFilter& is_kept);

}  // namespace skimdex::rootio
