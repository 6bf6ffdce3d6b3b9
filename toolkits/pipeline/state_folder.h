#pragma once

#include <optional>

#include "base/file.h"

namespace skimdex {

/// Where a live run keeps what must outlast it. One run at a time has it, and only its user may read it.
class StateFolder {
 public:
  /// The folder `named`, or else that of this `identity` in the user's state folder. Throws if another run has it.
  StateFolder(const std::string& named, const std::string& identity);
  /// One that goes with this object, for a run that is to leave nothing.
  StateFolder() : scratch_(std::filesystem::temp_directory_path()), path_(scratch_->path()) {}

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] bool is_lasting() const { return !scratch_; }

 private:
  /// Returns false if another run has it.
  bool take(const std::filesystem::path& folder, const std::string& identity);

  std::optional<ScratchFolder> scratch_;
  std::filesystem::path path_;
  Descriptor lock_;
};

}  // namespace skimdex
