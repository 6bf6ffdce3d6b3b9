#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <mutex>

#include "base/checksum.h"
#include "base/fail.h"
#include "base/file.h"
#include "net/address.h"
#include "storage/memory_store.h"
#include "storage/s3_store.h"

namespace skimdex::storage {
namespace {

namespace fs = std::filesystem;

std::uint64_t size_of(const Descriptor& file, const std::string& path) {
  const off_t size = ::lseek(file.number(), 0, SEEK_END);
  if (size < 0) fail_errno("read", path);
  return size;
}

/// Returns the limit below which descriptors may be kept open. It leaves half of them free, and some for select().
std::size_t kept_descriptor_limit() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  return std::min<rlim_t>(limit.rlim_cur / 2, 768);
}

/// A blob whose copy() uses pread. A page fault in a mapping would cost more, and would trigger a large read-ahead.
class ScatteredFile final : public Blob {
 public:
  ScatteredFile(Descriptor file, std::string path) : size_(size_of(file, path)), path_(std::move(path)) {
    if (std::cmp_less(file.number(), kept_descriptor_limit())) kept_ = std::move(file);
  }

  [[nodiscard]] std::uint64_t size() const override { return size_; }

  [[nodiscard]] std::string_view read(std::uint64_t offset, std::uint64_t size) const override {
    const std::scoped_lock lock(mutex_);
    if (!mapped_)
      with_file([&](const Descriptor& file) { mapped_ = std::make_unique<MemoryBlob>(map_file(file, path_)); });
    if (offset + size > mapped_->size()) fail(ErrorCode::kDamaged, "{} is cut short", path_);
    return mapped_->read(offset, size);
  }

  void copy(std::uint64_t offset, std::span<char> into) const override {
    with_file([&](const Descriptor& file) {
      if (read_at(file, offset, into, path_) < into.size()) fail(ErrorCode::kDamaged, "{} is cut short", path_);
    });
  }

 private:
  void with_file(const auto& work) const { kept_.number() < 0 ? work(open_file(path_, O_RDONLY)) : work(kept_); }

  std::uint64_t size_;
  Descriptor kept_;
  std::string path_;
  mutable std::mutex mutex_;
  mutable std::unique_ptr<MemoryBlob> mapped_;
};

class DraftFile final : public Upload {
 public:
  explicit DraftFile(const fs::path& path)
      : path_(path),
        draft_(path.parent_path() / (".draft-" + unique_name())),
        file_(open_file(draft_, O_WRONLY | O_CREAT | O_EXCL)) {}
  ~DraftFile() override { ::unlink(draft_.c_str()); }

  void append(std::string_view bytes) override {
    // Whole, aligned pieces let the kernel cache the file in huge pages, which readers map far faster.
    constexpr std::size_t kPieceBytes = 4 << 20;
    while (pending_.size() + bytes.size() >= kPieceBytes) {
      const std::size_t taken = kPieceBytes - pending_.size();
      write_all(file_, pending_.append(bytes.substr(0, taken)), path_);
      pending_.clear();
      bytes.remove_prefix(taken);
    }
    pending_.append(bytes);
  }

  bool publish() override {
    write_all(file_, pending_, path_);
    return publish_file(draft_, path_, false);
  }

  bool replace() override {
    write_all(file_, pending_, path_);
    // NFS gives an exclusive lock only on a file that is open for writing.
    const Descriptor old = open_file(path_, O_RDWR);
    return try_lock(old) && publish_file(draft_, path_, true);
  }

 private:
  std::string path_;
  std::string draft_;
  Descriptor file_;
  std::string pending_;
};

class FolderStore final : public Store {
 public:
  explicit FolderStore(const std::string& address) : address_(fs::absolute(address)) {}

  [[nodiscard]] const std::string& address() const override { return address_; }
  [[nodiscard]] bool is_local() const override { return true; }

  [[nodiscard]] std::unique_ptr<Blob> open(const std::string& name) const override {
    return std::make_unique<MemoryBlob>(map_file(path_of(name)));
  }

  [[nodiscard]] std::unique_ptr<Blob> open_for_copies(const std::string& name) const override {
    return std::make_unique<ScatteredFile>(open_file(path_of(name), O_RDONLY), path_of(name));
  }

  /// Grows the table of descriptors now. Linux doubles it on demand, which stalls a threaded program for about 10 ms.
  void expect_copies(std::size_t count) const override {
    const Descriptor lowest(::open(address_.c_str(), O_PATH | O_CLOEXEC));
    const std::size_t highest = std::min(lowest.number() + count, kept_descriptor_limit());
    const Descriptor far(::fcntl(lowest.number(), F_DUPFD_CLOEXEC, static_cast<int>(highest)));
  }

  [[nodiscard]] std::unique_ptr<Blob> hold(const std::string& name) const override {
    const Descriptor file = open_file(path_of(name), O_RDONLY);
    ::flock(file.number(), LOCK_SH);
    // The file may have been replaced before the lock was granted.
    struct stat status{};
    if (::fstat(file.number(), &status) != 0 || status.st_nlink == 0) return open(name);
    return std::make_unique<MemoryBlob>(map_file(file, path_of(name).native()));
  }

  [[nodiscard]] std::optional<StoredObject> describe(const std::string& name) const override {
    struct stat status{};
    if (::stat(path_of(name).c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
    return StoredObject{fs::path(name).filename(), static_cast<std::uint64_t>(status.st_size),
                        std::chrono::seconds(std::time(nullptr) - status.st_mtime)};
  }

  [[nodiscard]] std::vector<std::string> list(const std::string& folder) const override {
    std::vector<std::string> names = names_in(folder);
    std::erase_if(names, [](const std::string& name) { return name.starts_with('.'); });
    return names;
  }

  [[nodiscard]] std::vector<StoredObject> describe_all(const std::string& folder) const override {
    std::vector<StoredObject> objects;
    for (const std::string& name : names_in(folder)) {
      if (const std::optional<StoredObject> object = describe(fs::path(folder) / name)) objects.push_back(*object);
    }
    return objects;
  }

  std::unique_ptr<Upload> create(const std::string& name) override {
    make_folder(path_of(name).parent_path());
    return std::make_unique<DraftFile>(path_of(name));
  }

  void remove(const std::string& name) override {
    if (::unlink(path_of(name).c_str()) != 0 && errno != ENOENT) fail_errno("remove", path_of(name).native());
  }

 private:
  [[nodiscard]] fs::path path_of(const std::string& name) const { return fs::path(address_) / name; }

  [[nodiscard]] std::vector<std::string> names_in(const std::string& folder) const {
    std::vector<std::string> names;
    std::error_code error;
    for (const fs::directory_entry& entry : fs::directory_iterator(path_of(folder), error)) {
      names.push_back(entry.path().filename());
    }
    if (error && error != std::errc::no_such_file_or_directory && error != std::errc::not_a_directory) {
      fail(ErrorCode::kFailed, "cannot read {}: {}", path_of(folder).native(), error.message());
    }
    return names;
  }

  std::string address_;
};

}  // namespace

std::unique_ptr<Store> open_store(const std::string& address, const CacheOptions& cache) {
  if (address.empty()) fail(ErrorCode::kBadRequest, "the name of the dataset or pack is empty");
  if (net::is_s3(address)) return open_s3_store(address, cache);
  if (net::is_remote(address))
    fail(ErrorCode::kBadRequest, "{}: for this, it must be a local folder or at s3://", address);
  return std::make_unique<FolderStore>(address);
}

}  // namespace skimdex::storage
