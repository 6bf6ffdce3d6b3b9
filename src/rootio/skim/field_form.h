// What decides how the fields of an RNTuple are read.
#pragma once

#include <ROOT/RError.hxx>
#include <ROOT/RNTuple.hxx>
#include <ROOT/RNTupleDescriptor.hxx>
#include <ROOT/RNTupleReader.hxx>

#include "rootio/source_file.h"

namespace skimdex {

std::unique_ptr<ROOT::RNTuple> read_anchor(SourceFile& file, const std::string& path);
ROOT::RNTupleDescriptor read_descriptor(SourceFile& file, const std::string& path);

/// Without the cluster cache, which would read every page of a cluster for one entry.
ROOT::RNTupleReadOptions sparse_read_options();
/// Compressed, of a reader with those options.
std::uint64_t page_bytes_read(const ROOT::RNTupleReader& reader);

/// Equal for fields with the same name, type, members and projection.
std::string field_signature(const ROOT::RNTupleDescriptor& ntuple, const ROOT::RFieldDescriptor& field);

/// ROOT's message, without the places in its source.
std::string cause_of(const ROOT::RException& error);

}  // namespace skimdex
