// Reads the metadata of an RNTuple: its anchor, its descriptor and the types of its fields.
#pragma once

#include <ROOT/RError.hxx>
#include <ROOT/RNTuple.hxx>
#include <ROOT/RNTupleDescriptor.hxx>

#include "rootio/source_file.h"

namespace skimdex::rootio {

std::unique_ptr<ROOT::RNTuple> read_anchor(SourceFile& file, const std::string& path);
ROOT::RNTupleDescriptor read_descriptor(SourceFile& file, const std::string& path);

/// Returns a string that is equal for fields with the same name, type, members and projection.
std::string field_signature(const ROOT::RNTupleDescriptor& ntuple, const ROOT::RFieldDescriptor& field);

/// Returns ROOT's message without the locations in ROOT's source code.
std::string cause_of(const ROOT::RException& error);

}  // namespace skimdex::rootio
