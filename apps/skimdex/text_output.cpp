#include "text_output.h"

#include <fcntl.h>

#include "base/fail.h"
#include "base/text.h"
#include "console.h"
#include "net/address.h"
#include "skimdex/description.h"

namespace skimdex::cli {

namespace fs = std::filesystem;

TextOutput::TextOutput(std::string path, output::FileFormat format, bool force)
    : path_(std::move(path)), force_(force) {
  if (path_.empty()) return;
  net::require_local_output(path_);
  const fs::path folder = fs::absolute(path_).parent_path();
  if (!fs::is_directory(folder)) {
    fail(ErrorCode::kBadRequest, "cannot write {}: there is no folder {}", path_, folder.native());
  }
  if (fs::exists(path_) && !fs::is_regular_file(path_)) {
    fail(ErrorCode::kBadRequest, "the output {} is not a regular file", path_);
  }
  if (lower_case(path_).ends_with(".root") || is_root_file(path_)) {
    fail(ErrorCode::kBadRequest, "text cannot go to the ROOT file {}; use `skim`, or --format entrylist", path_);
  }
  output::require_matching_extension(path_, format);
  if (!force_ && fs::exists(fs::symlink_status(path_))) refuse_existing();
  scratch_.emplace(folder);
  file_ = open_file(draft(), O_WRONLY | O_CREAT);
}

void TextOutput::refuse_existing() const { fail(ErrorCode::kBadRequest, "{} exists; --force replaces it", path_); }

void TextOutput::write(std::string_view text) { scratch_ ? write_all(file_, text, path_) : write_output(text); }

void TextOutput::publish() {
  if (scratch_ && !publish_file(draft(), path_, force_)) refuse_existing();
}

}  // namespace skimdex::cli
