// What decides how the fields of an RNTuple are read.
#pragma once

#include <ROOT/RError.hxx>
#include <ROOT/RNTuple.hxx>
#include <ROOT/RNTupleDescriptor.hxx>

#include "rootio/source_file.h"

namespace skimdex {

std::unique_ptr<ROOT::RNTuple> read_anchor(SourceFile& file, const std::string& path);
ROOT::RNTupleDescriptor read_descriptor(SourceFile& file, const std::string& path);

/// Equal for fields with the same name, type, members and projection.
std::string field_signature(const ROOT::RNTupleDescriptor& ntuple, const ROOT::RFieldDescriptor& field);

/// ROOT's message, without the places in its source.
std::string cause_of(const ROOT::RException& error);

}  // namespace skimdex
