#pragma once

#include "base/file.h"
#include "tables/table_reader.h"

namespace skimdex {

/// A file that a user has named as a table, or "-" for the standard input.
class TableFile {
 public:
  /// A pipe is read to its end here, into a temporary file, unless it has one event in each line or frame. With no
  /// `form`, the name tells it, or else the first lines. Calls keep_waiting().
  TableFile(std::string path, std::optional<TableForm> form);

  [[nodiscard]] const std::string& path() const { return path_; }
  /// A pipe's events come as they are written, and can be read only once.
  [[nodiscard]] bool is_pipe() const { return is_pipe_; }
  /// Starts at the first byte. `options` must outlive the reader. Thread-safe.
  [[nodiscard]] TableReader open(const TableOptions& options) const;

 private:
  void take_from_pipe();

  std::string path_;
  std::optional<TableForm> form_;
  bool is_pipe_ = false;
  /// Null for a file that can be opened again by its path.
  std::shared_ptr<const Descriptor> file_;
  std::uint64_t first_byte_ = 0;
  /// What has been taken from a pipe already.
  std::string start_;
};

}  // namespace skimdex
