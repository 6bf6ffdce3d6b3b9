// A writer reads tree layouts and objects such as histograms from the sources. A client uses stubs instead.
#pragma once

#include "execute/calls.h"
#include "execute/executor.h"

namespace skimdex::skim {

/// Visits the encoded Stub for each request, in any order: from the cache, or else from the server or the sources.
void fetch_stubs(execute::Executor& executor, const execute::StubCall& call,
                 const std::function<void(const execute::NumberedRecord&)>& visitor);

/// Writes each requested stub as a sparse file in `folder`, and returns the paths.
std::vector<std::string> write_stubs(execute::Executor& executor, const execute::StubCall& call,
                                     const std::filesystem::path& folder);

}  // namespace skimdex::skim
