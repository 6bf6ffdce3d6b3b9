#pragma once

#include "rootio/source_file.h"

namespace skimdex {

/// Runs `work()`, which reads `source`, and puts the file's name on the errors that lack it. A file that
/// changes meanwhile is reported as such, whatever reading it gave.
template <typename Work>
void read_source(const SourceRef& source, const Work& work) {
  try {
    work();
  } catch (const Error& error) {
    require_unchanged(source);
    if (std::string_view(error.what()).find(source.address) != std::string_view::npos) throw;
    fail(error.code(), "{}: {}", source.address, error.what());
  }
  require_unchanged(source);
}

}  // namespace skimdex
