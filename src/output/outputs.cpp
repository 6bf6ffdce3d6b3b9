#include "output/outputs.h"

#include <sys/stat.h>

#include "net/address.h"

namespace skimdex::output {

void refuse_existing(const std::string& output) {
  fail(ErrorCode::kBadRequest, "{} exists; --force replaces it", output);
}

OutputGuard::OutputGuard(const std::vector<std::string>& inputs) : sources_(std::in_place) {
  for (const std::string& path : inputs) add_source(path == "-" ? "/dev/stdin" : path);
}

void OutputGuard::add_source(const std::string& path) {
  struct stat read{};
  if (::stat(path.c_str(), &read) == 0) sources_->emplace(read.st_dev, read.st_ino);
}

void OutputGuard::check(const std::string& output, bool force) {
  if (output.empty()) fail(ErrorCode::kBadRequest, "the output has no name");
  net::require_local_output(output);
  const std::filesystem::path folder = std::filesystem::absolute(output).parent_path();
  struct stat existing{};
  if (::stat(folder.c_str(), &existing) != 0 || !S_ISDIR(existing.st_mode)) {
    fail(ErrorCode::kBadRequest, "cannot write {}: there is no folder {}", output, folder.native());
  }
  if (::lstat(output.c_str(), &existing) != 0) return;
  if (::stat(output.c_str(), &existing) == 0) {
    if (!S_ISREG(existing.st_mode)) fail(ErrorCode::kBadRequest, "the output {} is not a regular file", output);
    if (!sources_) {
      sources_.emplace();
      snapshot_->for_each_file([&](std::uint64_t, const tag_index::FileRecord& file, EntryRange) {
        file.for_each_source([&](const SourceRef& source) { add_source(source.address); });
      });
      for (const SourceRef& source : snapshot_->joined_sources()) add_source(source.address);
    }
    if (sources_->contains({existing.st_dev, existing.st_ino})) {
      fail(ErrorCode::kBadRequest, "the output {} is one of the files being read", output);
    }
  }
  if (!force) refuse_existing(output);
}

void require_folder_name(const std::string& folder, std::string_view contents) {
  if (folder.empty()) fail(ErrorCode::kBadRequest, "the output has no name");
  net::require_local_output(folder);
  if (folder.ends_with(".root"))
    fail(ErrorCode::kBadRequest, "with {} the output is a folder, and not {}", contents, folder);
  require_matching_extension(folder, FileFormat::kFolder);
}

void make_output_folder(const std::string& folder, std::string_view contents) {
  require_folder_name(folder, contents);
  make_folder(folder);
}

void publish_output(const std::string& draft, const std::string& output, bool force) {
  if (!publish_file(draft, output, force)) refuse_existing(output);
}

}  // namespace skimdex::output
