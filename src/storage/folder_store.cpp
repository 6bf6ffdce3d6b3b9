#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/checksum.h"
#include "base/fail.h"
#include "base/file.h"
#include "storage/store.h"

namespace skimdex {
namespace {

namespace fs = std::filesystem;

class MappedFile final : public Blob {
 public:
  explicit MappedFile(const std::string& path) {
    const Descriptor file = open_file(path, O_RDONLY);
    const off_t size = ::lseek(file.number(), 0, SEEK_END);
    if (size == 0) return;
    start_ = size < 0 ? MAP_FAILED : ::mmap(nullptr, size, PROT_READ, MAP_SHARED, file.number(), 0);
    if (start_ == MAP_FAILED) fail_errno("read", path);
    size_ = size;
  }
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile() override {
    if (size_ > 0) ::munmap(start_, size_);
  }

  [[nodiscard]] std::uint64_t size() const override { return size_; }
  [[nodiscard]] std::string_view read(std::uint64_t offset, std::uint64_t size) const override {
    return {static_cast<const char*>(start_) + offset, size};
  }

 private:
  void* start_ = nullptr;
  std::uint64_t size_ = 0;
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

 private:
  std::string path_;
  std::string draft_;
  Descriptor file_;
  std::string pending_;
};

void make_folder(const fs::path& folder) {
  std::error_code error;
  if (fs::is_directory(folder, error)) return;
  make_folder(folder.parent_path());
  fs::create_directory(folder, error);
  if (error) fail(ErrorCode::kFailed, "cannot create {}: {}", folder.native(), error.message());
  sync_path(folder.parent_path());
}

class FolderStore final : public Store {
 public:
  explicit FolderStore(const std::string& address) : address_(fs::absolute(address)) {}

  [[nodiscard]] const std::string& address() const override { return address_; }

  [[nodiscard]] std::unique_ptr<Blob> open(const std::string& name) const override {
    return std::make_unique<MappedFile>(path_of(name));
  }

  [[nodiscard]] std::vector<std::string> list(const std::string& folder) const override {
    std::vector<std::string> names;
    std::error_code error;
    for (const fs::directory_entry& entry : fs::directory_iterator(path_of(folder), error)) {
      std::string name = entry.path().filename();
      if (!name.starts_with('.')) names.push_back(std::move(name));
    }
    if (error && error != std::errc::no_such_file_or_directory && error != std::errc::not_a_directory) {
      fail(ErrorCode::kFailed, "cannot read {}: {}", path_of(folder).native(), error.message());
    }
    return names;
  }

  std::unique_ptr<Upload> create(const std::string& name) override {
    make_folder(path_of(name).parent_path());
    return std::make_unique<DraftFile>(path_of(name));
  }

  void remove(const std::string& name) override {
    if (::unlink(path_of(name).c_str()) != 0) fail_errno("remove", path_of(name).native());
  }

 private:
  [[nodiscard]] fs::path path_of(const std::string& name) const { return fs::path(address_) / name; }

  std::string address_;
};

}  // namespace

std::unique_ptr<Store> open_store(const std::string& address) {
  if (address.empty()) fail(ErrorCode::kBadRequest, "the dataset's name is empty");
  if (address.find("://") != std::string::npos)
    fail(ErrorCode::kBadRequest, "{}: a dataset must be a local folder", address);
  return std::make_unique<FolderStore>(address);
}

}  // namespace skimdex
