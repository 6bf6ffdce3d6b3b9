// The interface of the module that links Arrow and Parquet, which is loaded on first use.
#pragma once

#include <arrow/c/abi.h>

#include "output/compression.h"

namespace skimdex::output {

struct ArrowFileOptions {
  std::string path;
  bool is_parquet = false;
  std::optional<Compression> compression;
  int threads = 1;
};

}  // namespace skimdex::output

/// Writes and releases `stream`. If that fails, it sets `error`, and the file is worthless.
extern "C" [[gnu::visibility("default")]] void skimdex_write_arrow_file(
    ArrowArrayStream& stream, const skimdex::output::ArrowFileOptions& options, std::string& error);
