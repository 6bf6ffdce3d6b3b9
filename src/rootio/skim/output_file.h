#pragma once

#include <memory>
#include <string>

#include "base/file.h"
#include "base/tree_paths.h"

class TDirectory;
class TFile;
class TList;

namespace skimdex::rootio {

/// A new ROOT file in a scratch folder. Unless close() returns, its content is worthless.
///
/// ROOT gives a meaning to `?`, `#` and `$` in paths, so the process works in that folder while this object lives.
class OutputFile {
 public:
  /// `compression` is a ROOT compression setting, such as 101. A file left by an earlier attempt is replaced. A
  /// reproducible file has no dates and no UUID.
  OutputFile(const std::string& folder, const std::string& name, int compression, bool is_reproducible = false);
  ~OutputFile();

  TFile& file();
  /// Returns the folder of the object at `path`, creating it if necessary.
  TDirectory& folder_of(const std::string& path);
  /// Returns the list of streamer infos to store besides those of the objects that ROOT wrote. The list owns them.
  TList& streamer_infos();

  /// Throws if any write has failed.
  void check() const;
  /// Finishes the file and returns its size in bytes.
  std::uint64_t close();

 private:
  class File;
  std::string name_;
  Descriptor previous_folder_;
  std::unique_ptr<File> file_;
};

}  // namespace skimdex::rootio
