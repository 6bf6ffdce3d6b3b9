// What every command has beside its own request.
#pragma once

#include "console.h"
#include "output/row_printer.h"
#include "skimdex/dataset.h"
#include "skimdex/pack.h"

namespace skimdex::cli {

enum class Status : std::uint8_t { kDone = 0, kFailed = 1, kBadRequest = 2, kPartial = 3 };

/// The options that say how to run and how to print, which many commands share.
struct CommonOptions {
  unsigned threads = 0;
  std::string scheduler;
  bool avoids_cache = false;
  std::vector<std::string> libraries;
  /// Empty if --format was not given.
  std::string format;
  /// The whole command line, for handing a command over to another program.
  char** arguments = nullptr;
};

struct Session {
  Session(const CommonOptions& common_options, Console& own_console);

  /// Returns a visitor that clears the progress bar, and prints.
  RowVisitor printing_with(output::RowPrinter& printer) const;
  /// Prints `summary` under a table, or beside other formats on stderr.
  void conclude(const std::string& summary) const;
  void report_skipped(const std::vector<SkippedFile>& skipped) const;
  /// Prints the faults, and returns the status that they give.
  [[nodiscard]] Status report_faults(const std::vector<PackFault>& faults) const;

  const CommonOptions& common;
  Console& console;
  output::Format format;
  RunOptions run;
};

/// Returns the format of rows that the ending of `path` names, and else a table.
output::Format format_of_file(const std::string& path);

/// The DATASET of a reading command, with its options.
struct DatasetArgument {
  /// Reads the file of --using too.
  [[nodiscard]] OpenOptions read_options(const Session& session) const;
  [[nodiscard]] Dataset open(const Session& session) const {
    return Dataset::open(address, read_options(session), session.run);
  }

  std::string address;
  OpenOptions options;
  std::string analysis_file;
};

/// A cut, with the options that narrow it.
struct CutArgument {
  /// Reads the file of the mask too.
  [[nodiscard]] Cut read() const;

  std::string text;
  std::optional<std::string> mask;
  /// --mask-data takes a file, or beside --mask it is a flag.
  std::optional<std::string> data_mask;
  bool masks_only_data = false;
  std::optional<std::string> shard;
};

/// A command on files that are read directly is done only in part if some of them could not be read.
Status status_of(const Dataset& dataset);

}  // namespace skimdex::cli
