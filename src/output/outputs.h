// Checks and publishes the output files that commands write for the user.
#pragma once

#include <set>

#include "base/file.h"
#include "output/file_format.h"
#include "tag_index/snapshot.h"

namespace skimdex::output {

class OutputGuard {
 public:
  explicit OutputGuard(const tag_index::Snapshot& snapshot) : snapshot_(&snapshot) {}
  explicit OutputGuard(const std::vector<std::string>& inputs);

  /// Throws if `output` has no folder, is one of the inputs, or exists and may not be replaced.
  void check(const std::string& output, bool force);

 private:
  void add_source(const std::string& path);

  const tag_index::Snapshot* snapshot_ = nullptr;
  /// The device and inode of each input. For a snapshot, they are collected only once an output turns out to exist.
  std::optional<std::set<std::pair<std::uint64_t, std::uint64_t>>> sources_;
};

[[noreturn]] void refuse_existing(const std::string& output);

/// Throws if `folder` cannot name an output folder. `contents` names what needs one, for the error message.
void require_folder_name(const std::string& folder, std::string_view contents);
/// Checks the name so, and creates the folder.
void make_output_folder(const std::string& folder, std::string_view contents);

/// Renames the finished `draft` to `output`. Throws if `output` has appeared meanwhile and `force` is false.
void publish_output(const std::string& draft, const std::string& output, bool force);

/// A temporary file beside an output. The destructor deletes it unless publish() has moved it into place.
class Draft {
 public:
  static constexpr const char* kName = "draft.root";

  Draft(std::string output, bool force)
      : output_(std::move(output)), force_(force), scratch_(std::filesystem::absolute(output_).parent_path()) {}

  [[nodiscard]] const std::filesystem::path& folder() const { return scratch_.path(); }
  [[nodiscard]] std::string path() const { return folder() / kName; }
  void publish() const { publish_output(path(), output_, force_); }

 private:
  std::string output_;
  bool force_;
  ScratchFolder scratch_;
};

}  // namespace skimdex::output
