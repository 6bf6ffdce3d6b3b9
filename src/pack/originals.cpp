#include "pack/originals.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "base/report.h"
#include "base/text.h"
#include "pack/member.h"

namespace skimdex::pack {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail_to_read() {
  fail(ErrorCode::kSourceChanged, "it cannot be read: {}", std::generic_category().message(errno));
}

[[noreturn]] void fail_as_changed() { fail(ErrorCode::kSourceChanged, "it changed while it was read"); }

struct OriginalFinder {
  /// The store's canonical path, or empty if the store is remote.
  fs::path store;
  std::vector<PackFault>& faults;
  const RunOptions& run;
  std::vector<Original> found;

  void add_given(const std::string& typed) {
    std::error_code error;
    const fs::path real = fs::canonical(typed, error);
    if (error) fail(ErrorCode::kBadRequest, "cannot read {}: {}", typed, error.message());
    if (!store.empty() && std::ranges::mismatch(store, real).in1 == store.end())
      fail(ErrorCode::kBadRequest, "{} is part of the store", typed);
    fs::path name = fs::path(typed.substr(0, typed.find_last_not_of('/') + 1)).filename();
    if (name == "." || name == "..") name = real.filename();
    if (name.empty()) fail(ErrorCode::kBadRequest, "{} has no name; add the folders in it", typed);
    add(typed, real, name, fs::status(real).type());
  }

  void add(const fs::path& path, const fs::path& real, const std::string& name, fs::file_type type) {
    const char* cause = !is_utf8(name)                              ? "its name is not UTF-8"
                        : (name + "/").starts_with(kReservedFolder) ? "packs keep this name for themselves"
                        : type == fs::file_type::symlink            ? "it is a link"
                        : type == fs::file_type::unknown            ? "it is neither a file nor a folder"
                                                                    : nullptr;
    if (cause != nullptr) return faults.push_back({path, cause});
    if (type != fs::file_type::directory) return found.push_back({name, path});
    if (real == store) return;
    throw_if_cancelled(run);
    std::error_code error;
    for (fs::directory_iterator item(path, error); !error && item != fs::directory_iterator(); item.increment(error)) {
      const fs::path file_name = item->path().filename();
      add(item->path(), real / file_name, name + "/" + file_name.native(), type_of(*item));
    }
    if (error) faults.push_back({path, "it cannot be read: " + error.message()});
  }

  /// These calls use the type cached by the directory listing, so they rarely need a system call.
  static fs::file_type type_of(const fs::directory_entry& item) {
    std::error_code ignored;
    return item.is_symlink(ignored)        ? fs::file_type::symlink
           : item.is_regular_file(ignored) ? fs::file_type::regular
           : item.is_directory(ignored)    ? fs::file_type::directory
                                           : fs::file_type::unknown;
  }
};

}  // namespace

std::vector<Original> find_originals(const std::vector<std::string>& paths, const storage::Store& store,
                                     std::vector<PackFault>& faults, const RunOptions& run) {
  OriginalFinder finder{store.is_local() ? fs::weakly_canonical(store.address() + "/.") : "", faults, run};
  if (!finder.store.has_filename()) finder.store = finder.store.parent_path();
  for (const std::string& path : paths) finder.add_given(path);
  std::vector<Original> all = std::move(finder.found);
  std::ranges::stable_sort(all, {}, &Original::name);
  const auto repeats = std::ranges::unique(all, [](const Original& a, const Original& b) {
    if (a.name == b.name && !fs::equivalent(a.path, b.path))
      fail(ErrorCode::kBadRequest, "{} and {} would both be named {}; add a folder above them", a.path, b.path, a.name);
    return a.name == b.name;
  });
  all.erase(repeats.begin(), all.end());
  return all;
}

OriginalReader::OriginalReader(const std::string& path)
    : path_(path), file_(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  if (file_.number() < 0 || ::fstat(file_.number(), &status_) != 0) fail_to_read();
  if (!S_ISREG(status_.st_mode)) fail(ErrorCode::kSourceChanged, "it is neither a file nor a folder");
  bytes_left_ = status_.st_size;
}

void OriginalReader::read(std::uint64_t size, std::string& piece) {
  if (size > bytes_left_) fail_as_changed();
  piece.resize(size);
  for (std::uint64_t done = 0; done < size;) {
    const ssize_t got = ::read(file_.number(), piece.data() + done, size - done);
    if (got == 0) fail_as_changed();
    if (got < 0 && errno != EINTR) fail_to_read();
    done += std::max<ssize_t>(got, 0);
  }
  bytes_left_ -= size;
}

void OriginalReader::require_unchanged() const {
  const auto summary = [](const struct stat& status) {
    return std::tuple(status.st_dev, status.st_ino, status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
  };
  struct stat now{};
  char more = 0;
  if (::stat(path_.c_str(), &now) != 0 || summary(now) != summary(status_) || ::read(file_.number(), &more, 1) != 0)
    fail_as_changed();
}

}  // namespace skimdex::pack
