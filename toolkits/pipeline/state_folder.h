#pragma once

#include <optional>

#include "base/file.h"

namespace skimdex::pipeline {

/// The folder in which a live run keeps its persistent state. It is locked by one run, and private to its user.
class StateFolder {
 public:
  /// Opens the folder `named`, or if that is empty, a default one for `identity`. Throws if another run has locked it.
  StateFolder(const std::string& named, const std::string& identity);
  /// Makes a temporary folder that is deleted with this object, for a run that must leave nothing.
  StateFolder() : scratch_(std::filesystem::temp_directory_path()), path_(scratch_->path()) {}

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] bool is_persistent() const { return !scratch_; }

 private:
  std::optional<ScratchFolder> scratch_;
  std::filesystem::path path_;
  Descriptor lock_;
};

}  // namespace skimdex::pipeline
