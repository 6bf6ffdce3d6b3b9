#pragma once

#include <memory>
#include <string>

#include "base/file.h"

class TDirectory;
class TFile;
class TList;

namespace skimdex {

/// A new ROOT file in a scratch folder. Unless close() returns, its content is worthless.
///
/// ROOT gives a meaning to `?`, `#` and `$` in paths, so the process works in that folder while this object lives.
class OutputFile {
 public:
  /// `compression` is as ROOT spells it. A file that an earlier attempt left is replaced. A reproducible one has no
  /// dates and no UUID.
  OutputFile(const std::string& folder, const std::string& name, int compression, bool is_reproducible = false);
  ~OutputFile();

  TFile& file();
  /// The folder of the object at `path`, made if need be.
  TDirectory& folder_of(const std::string& path);
  /// Descriptions of classes to store besides those of the objects that ROOT has written. The list owns them.
  TList& class_descriptions();

  /// Throws if any write has failed.
  void check() const;
  /// Returns the size of the finished file.
  std::uint64_t close();

 private:
  class File;
  std::string name_;
  Descriptor previous_folder_;
  std::unique_ptr<File> file_;
};

/// `tree` of `one/two/tree`.
std::string base_name(const std::string& path);

}  // namespace skimdex
