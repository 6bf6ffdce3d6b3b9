#pragma once

#include "rootio/source_file.h"

namespace skimdex::rootio {

/// Returns the columns that the metadata of one of ATLAS's xAOD files adds to `events`, which must outlive the result:
/// a flag for each trigger, and the key of each container as `NAMEAux.sgkey`. Returns null if there are none.
std::unique_ptr<ColumnSource> open_xaod_columns(SourceFile& file, ColumnSource& events);

}  // namespace skimdex::rootio
