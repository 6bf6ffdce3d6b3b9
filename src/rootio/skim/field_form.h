// Reads the metadata of an RNTuple: its anchor, its descriptor and the types of its fields.
#pragma once

#include <ROOT/RError.hxx>
#include <ROOT/RNTuple.hxx>
#include <ROOT/RNTupleDescriptor.hxx>
#include <ROOT/RNTupleReader.hxx>

#include "rootio/source_file.h"

namespace skimdex::rootio {

std::unique_ptr<ROOT::RNTuple> read_anchor(SourceFile& file, const std::string& path);
ROOT::RNTupleDescriptor read_descriptor(SourceFile& file, const std::string& path);

/// Returns options without the cluster cache, which would read every page of a cluster for one entry.
ROOT::RNTupleReadOptions sparse_read_options();
/// Returns the compressed bytes read by a reader that was opened with sparse_read_options().
std::uint64_t page_bytes_read(const ROOT::RNTupleReader& reader);

/// Returns a string that is equal for fields with the same name, type, members and projection.
std::string field_signature(const ROOT::RNTupleDescriptor& ntuple, const ROOT::RFieldDescriptor& field);

/// Returns ROOT's message without the locations in ROOT's source code.
std::string cause_of(const ROOT::RException& error);

}  // namespace skimdex::rootio
