#include "mount/mount.h"

#define FUSE_USE_VERSION 31
#include <fuse.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "base/report.h"
#include "mount/served_tree.h"

namespace skimdex::mount {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t kNanosecondsInSecond = 1'000'000'000;

struct Mount {
  ServedTree tree;
  const RunOptions& run;
};

/// Runs `work`, and turns an exception into EIO. The cause is logged, since the calling program sees only that code.
template <typename Work>
int guarded(const char* path, const Work& work) {
  Mount& mount = *static_cast<Mount*>(fuse_get_context()->private_data);
  try {
    return work(mount.tree);
  } catch (const std::exception& error) {
    notify(mount.run, "{}: {}", path, error.what());
    return -EIO;
  }
}

OpenFile* file_of(const fuse_file_info* info) {
  return reinterpret_cast<OpenFile*>(info->fh);  // NOLINT(performance-no-int-to-ptr): FUSE has only this field
}

int describe(const char* path, struct stat* status, fuse_file_info* /*info*/) {
  return guarded(path, [&](ServedTree& tree) {
    const std::optional<ServedTree::Node> node = tree.find(path);
    if (!node) return -ENOENT;
    *status = {};
    status->st_mode = node->is_folder ? S_IFDIR | 0555 : S_IFREG | 0444;
    status->st_nlink = 1;
    status->st_uid = ::getuid();
    status->st_gid = ::getgid();
    status->st_size = static_cast<off_t>(node->stamp.size_bytes);
    status->st_blocks = (status->st_size + 511) / 512;
    const std::int64_t modified_ns = std::max<std::int64_t>(node->stamp.mtime_ns_or_checksum, 0);
    status->st_mtim = {modified_ns / kNanosecondsInSecond, modified_ns % kNanosecondsInSecond};
    return 0;
  });
}

int list(const char* path, void* listing, fuse_fill_dir_t add, off_t /*offset*/, fuse_file_info* /*info*/,
         fuse_readdir_flags /*flags*/) {
  return guarded(path, [&](ServedTree& tree) {
    std::vector<std::string> names = tree.list(path);
    names.insert(names.begin(), {".", ".."});
    for (const std::string& name : names) add(listing, name.c_str(), nullptr, 0, FUSE_FILL_DIR_DEFAULTS);
    return 0;
  });
}

int open_served(const char* path, fuse_file_info* info) {
  return guarded(path, [&](ServedTree& tree) {
    info->fh = reinterpret_cast<std::uint64_t>(tree.open(path).release());
    info->keep_cache = 1;
    return info->fh != 0 ? 0 : -ENOENT;
  });
}

int read_served(const char* path, char* bytes, std::size_t size, off_t offset, fuse_file_info* info) {
  return guarded(path,
                 [&](ServedTree&) { return static_cast<int>(file_of(info)->read(offset, size).copy(bytes, size)); });
}

int release(const char* /*path*/, fuse_file_info* info) {
  delete file_of(info);
  return 0;
}

}  // namespace

void mount_datasets(const std::string& url, const std::string& folder, const RunOptions& given) {
  std::error_code ignored;
  if (!fs::is_directory(folder, ignored) || !fs::is_empty(folder, ignored))
    fail(ErrorCode::kBadRequest, "{} is not an empty folder", folder);
  std::mutex mutex;
  RunOptions run = given;
  run.on_progress = nullptr;
  run.on_notice = [&](std::string_view notice) {
    const std::scoped_lock lock(mutex);
    notify(given, "{}", notice);
  };
  Mount mount{{url, run}, run};

  const fuse_operations operations{
      .getattr = describe, .open = open_served, .read = read_served, .release = release, .readdir = list};
  std::array<std::string, 2> words{"skimdex", "-oro,fsname=skimdex,subtype=skimdex"};
  std::array pointers{words[0].data(), words[1].data()};
  fuse_args arguments{static_cast<int>(pointers.size()), pointers.data(), 0};
  const std::unique_ptr<fuse, decltype(&fuse_destroy)> system(
      fuse_new(&arguments, &operations, sizeof operations, &mount), fuse_destroy);
  fuse_opt_free_args(&arguments);
  // FUSE takes over only the signals that have no handler.
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    if (std::signal(signal, SIG_DFL) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
  if (!system || fuse_set_signal_handlers(fuse_get_session(system.get())) != 0 ||
      fuse_mount(system.get(), fs::canonical(folder).c_str()) != 0) {
    fail(ErrorCode::kFailed,
         "cannot mount {}. FUSE needs /dev/fuse and, for any user but root, the system's fusermount3", folder);
  }
  notify(run, "mounted {} at {}", url, folder);
  const int ending = fuse_loop_mt(system.get(), 0);
  fuse_unmount(system.get());
  fuse_remove_signal_handlers(fuse_get_session(system.get()));
  if (ending < 0) fail(ErrorCode::kFailed, "FUSE failed: {}", std::generic_category().message(-ending));
}

}  // namespace skimdex::mount
