#pragma once

#include "base/file.h"
#include "tables/table_reader.h"

namespace skimdex::tables {

/// Opens a file that the user has named as a table, or "-" for the standard input.
class TableFile {
 public:
  /// Copies a whole pipe to a temporary file, unless it has one event in each line or frame. Without a `form`, the
  /// format is detected from the name or else from the first lines. Calls run_wait_callbacks().
  TableFile(std::string path, std::optional<TableFormat> form);

  [[nodiscard]] const std::string& path() const { return path_; }
  /// Returns true if events arrive as they are written, and can be read only once.
  [[nodiscard]] bool is_pipe() const { return is_pipe_; }
  /// Returns a reader that starts at the first byte. `options` must outlive the reader. Thread-safe.
  [[nodiscard]] TableReader open(const TableOptions& options) const;

 private:
  void take_from_pipe();

  std::string path_;
  std::optional<TableFormat> form_;
  bool is_pipe_ = false;
  /// This is null for a file that can be reopened by its path.
  std::shared_ptr<const Descriptor> file_;
  std::uint64_t first_byte_ = 0;
  /// Holds the bytes that were read from a pipe to detect its format.
  std::string start_;
};

}  // namespace skimdex::tables
