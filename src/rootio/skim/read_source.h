#pragma once

#include "rootio/source_file.h"
#include "rootio/source_reader.h"
#include "sources/sources.h"

namespace skimdex::rootio {

/// Runs `work()`, which reads `source`, and adds the file's name to errors that lack it. If the file changes meanwhile,
/// that is the error reported, whatever the outcome of `work()`.
template <typename Work>
void read_source(const SourceRef& source, const Work& work) {
  try {
    propagate_read_errors(work);
  } catch (const Error& error) {
    if (sources::is_fatal_to_run(error)) throw;
    sources::require_unchanged(source);
    if (std::string_view(error.what()).find(source.address) != std::string_view::npos) throw;
    fail(error.code(), "{}: {}", source.address, error.what());
  }
  sources::require_unchanged(source);
}

/// Runs `work(*file)` on the source, or on its stub if it has one. That is opened unless `file` holds it already.
template <typename Work>
void read_source_or_stub(const SourceRef& source, const std::string& stub, const Heartbeat& heartbeat,
                         std::optional<SourceFile>& file, const Work& work) {
  if (stub.empty()) return read_source(source, [&] { work(file ? *file : file.emplace(source, heartbeat)); });
  try {
    work(file ? *file : file.emplace(stub, heartbeat, source.is_recovered));
  } catch (const Error& error) {
    if (std::string_view(error.what()).find(source.address) != std::string_view::npos) throw;
    fail(error.code(), "{}: {}", source.address, error.what());
  }
}

template <typename Work>
void read_source_or_stub(const SourceRef& source, const std::string& stub, const Heartbeat& heartbeat,
                         const Work& work) {
  std::optional<SourceFile> file;
  read_source_or_stub(source, stub, heartbeat, file, work);
}

}  // namespace skimdex::rootio
