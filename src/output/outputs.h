// Files that verbs write for the user.
#pragma once

#include <set>

#include "base/file.h"
#include "output/file_format.h"
#include "tag_index/snapshot.h"

namespace skimdex {

class OutputGuard {
 public:
  explicit OutputGuard(const Snapshot& snapshot) : snapshot_(&snapshot) {}
  explicit OutputGuard(const std::vector<std::string>& inputs);

  /// Throws if `output` has no folder, is one of the inputs, or exists and may not be replaced.
  void check(const std::string& output, bool force);

 private:
  void add_source(const std::string& path);

  const Snapshot* snapshot_ = nullptr;
  /// Devices and inodes, once an output turns out to exist.
  std::optional<std::set<std::pair<std::uint64_t, std::uint64_t>>> sources_;
};

[[noreturn]] void refuse_existing(const std::string& output);

/// `contents` says what needs a folder.
void make_output_folder(const std::string& folder, std::string_view contents);

/// Gives the finished `draft` its name. Throws if that has been taken meanwhile, and may not be replaced.
void publish_output(const std::string& draft, const std::string& output, bool force);

/// The place where an output is written, which goes with this object.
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

}  // namespace skimdex
