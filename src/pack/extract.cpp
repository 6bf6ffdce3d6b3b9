// Extracts a pack's files into a folder, and never writes outside it.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/checksum.h"
#include "base/file.h"
#include "base/report.h"
#include "base/waiting.h"
#include "pack/state.h"

namespace skimdex {
namespace {

/// Writes extracted files. Throws ErrorCode::kBadRequest if the fault lies with one file rather than with the disk.
class Extractor {
 public:
  Extractor(const std::string& folder, bool force) : folder_(folder), force_(force) {
    make_folder(folder);
    top_ = open_file(folder, O_RDONLY | O_DIRECTORY);
  }

  void write(const pack::ChosenFile& chosen, const std::function<void(const pack::PieceSink&)>& read) {
    const std::filesystem::path name = chosen.file.name;
    const std::string path = folder_ / name;
    const auto is_unsafe = [](const std::string& part) {
      return part.empty() || part == "." || part == ".." || part == "/" || part.find('\0') != std::string::npos;
    };
    if (name.empty() || std::any_of(name.begin(), name.end(), is_unsafe))
      fail(ErrorCode::kBadRequest, "its name would lead out of the folder");
    const int parent = enter(name.parent_path());
    struct stat old{};
    if (::fstatat(parent, name.filename().c_str(), &old, AT_SYMLINK_NOFOLLOW) == 0) {
      if (S_ISDIR(old.st_mode)) fail(ErrorCode::kBadRequest, "{} is a folder", path);
      if (!force_) fail(ErrorCode::kBadRequest, "{} exists; --force replaces it", path);
    }
    // A replacement grants group and others no permission that the old file lacked.
    const mode_t mode = S_ISREG(old.st_mode) ? chosen.mode & (old.st_mode | S_IRWXU) : chosen.mode;
    const Descriptor file(::openat(parent, draft_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
    if (file.number() < 0) fail_errno("write", path);
    try {
      read([&](std::string_view piece) { write_all(file, piece, path); });
      const std::array<timespec, 2> times{{{0, UTIME_OMIT}, {chosen.file.changed_s, 0}}};
      ::futimens(file.number(), times.data());
      if (::renameat(parent, draft_.c_str(), parent, name.filename().c_str()) != 0) fail_errno("write", path);
    } catch (...) {
      ::unlinkat(parent, draft_.c_str(), 0);
      throw;
    }
  }

 private:
  /// Returns a descriptor of the subfolder `below`, which is created if need be. Follows no symbolic link.
  int enter(const std::filesystem::path& below) {
    if (below.empty()) return top_.number();
    if (below == entered_name_) return entered_.number();
    Descriptor current;
    std::filesystem::path path = folder_;
    for (const std::filesystem::path& part : below) {
      const int parent = current.number() < 0 ? top_.number() : current.number();
      path /= part;
      if (::mkdirat(parent, part.c_str(), 0777) != 0 && errno != EEXIST) fail_errno("make", path.native());
      Descriptor next(::openat(parent, part.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
      if (next.number() < 0 && (errno == ENOTDIR || errno == ELOOP))
        fail(ErrorCode::kBadRequest, "{} is a link or a file, and no folder", path.native());
      if (next.number() < 0) fail_errno("open", path.native());
      current = std::move(next);
    }
    entered_ = std::move(current);
    entered_name_ = below;
    return entered_.number();
  }

  std::filesystem::path folder_;
  bool force_;
  std::string draft_ = ".draft-" + unique_name();
  Descriptor top_;
  Descriptor entered_;
  std::filesystem::path entered_name_;
};

}  // namespace

PackReport Pack::extract(const std::string& folder, const std::vector<std::string>& patterns, bool force,
                         const RunOptions& run) const {
  const ScopedWaitCallback cancellable(run);
  PackReport report;
  const std::vector<pack::ChosenFile> all = state_->choose(patterns, report.faults, run);
  Extractor extractor(folder, force);
  for (std::uint64_t done = 0; const pack::ChosenFile& chosen : all) {
    // A write error ends the extraction, while a read error only skips this file.
    bool is_writing = true;
    try {
      extractor.write(chosen, [&](const pack::PieceSink& sink) {
        is_writing = false;
        read(chosen.file.name, [&](std::string_view piece) {
          is_writing = true;
          throw_if_cancelled(run);
          sink(piece);
          is_writing = false;
        });
        is_writing = true;
      });
      ++report.files;
      report.bytes += chosen.file.size_bytes;
    } catch (const Error& error) {
      const bool is_lost = !is_writing && (error.code() == ErrorCode::kDamaged || error.code() == ErrorCode::kFailed);
      if (!is_lost && error.code() != ErrorCode::kBadRequest) throw;
      report.faults.push_back({chosen.file.name, error.what()});
    }
    report_progress(run, "extracting", ++done, all.size());
  }
  return report;
}

}  // namespace skimdex
