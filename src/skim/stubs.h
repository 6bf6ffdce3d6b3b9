// A writer takes the form of trees, and objects such as histograms, from the sources. A client has stubs in their
// place.
#pragma once

#include "execute/calls.h"
#include "execute/executor.h"

namespace skimdex::skim {

/// Hands over the encoded Stub for each wish, in any order: from the cache, or else from the server or the sources.
void fetch_stubs(execute::Executor& executor, const execute::StubCall& call,
                 const std::function<void(const execute::NumberedRecord&)>& visitor);

/// For each wish, the path of a file in `folder` that holds its stub, and holes for the rest.
std::vector<std::string> write_stubs(execute::Executor& executor, const execute::StubCall& call,
                                     const std::filesystem::path& folder);

}  // namespace skimdex::skim
