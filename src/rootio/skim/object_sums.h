// Adds up the objects that count something in each file, as `hadd` does.
#pragma once

#include "rootio/source_file.h"

class TObject;

namespace skimdex::rootio {

bool is_histogram_class(std::string_view type);

/// Returns the object of a key if it is a histogram, a TEfficiency or a TParameter, or a list that holds some of those.
/// Else it returns null. `stored` has the key's bytes after its header. Throws JoinError if ROOT lacks a class within
/// it.
std::unique_ptr<TObject> read_summand(SourceFile& file, TKey& key, std::string_view stored);

/// Returns false, and leaves `sum` unusable, if the two differ in their classes, bins or members. Members of a list
/// that cannot be added stay as `sum` has them.
bool add_to(TObject& sum, TObject& more);

}  // namespace skimdex::rootio
