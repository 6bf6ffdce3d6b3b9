#pragma once

#include <optional>

#include "base/file.h"
#include "output/file_format.h"

namespace skimdex::cli {

/// A text file that appears whole or not at all. With no path, it is stdout.
class TextOutput {
 public:
  /// Throws if the ending of `path` names another format than `format`.
  TextOutput(std::string path, output::FileFormat format, bool force);

  void write(std::string_view text);
  void publish();

 private:
  [[nodiscard]] std::string draft() const { return scratch_->path() / "draft"; }
  [[noreturn]] void refuse_existing() const;

  std::string path_;
  bool force_;
  std::optional<ScratchFolder> scratch_;
  Descriptor file_;
};

}  // namespace skimdex::cli
