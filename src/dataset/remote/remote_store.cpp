#include "dataset/remote/remote_store.h"

#include <sys/mman.h>

namespace skimdex {
namespace {

constexpr std::uint64_t kPieceBytes = 256 << 10;

/// Takes memory only for the pieces that are read.
class FetchedBlob final : public Blob {
 public:
  using Fetch = std::function<std::string(EntryRange bytes)>;

  FetchedBlob(std::uint64_t size, Fetch fetch)
      : size_(size),
        fetch_(std::move(fetch)),
        bytes_(static_cast<char*>(
            ::mmap(nullptr, size + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))) {
    if (bytes_ == MAP_FAILED) fail_errno("find memory for", "a part of the index");
    has_piece_.resize(size / kPieceBytes + 1);
  }
  FetchedBlob(const FetchedBlob&) = delete;
  FetchedBlob& operator=(const FetchedBlob&) = delete;
  ~FetchedBlob() override { ::munmap(bytes_, size_ + 1); }

  [[nodiscard]] std::uint64_t size() const override { return size_; }

  [[nodiscard]] std::string_view read(std::uint64_t offset, std::uint64_t size) const override {
    const std::scoped_lock lock(mutex_);
    const std::uint64_t end = (offset + size + kPieceBytes - 1) / kPieceBytes;
    for (std::uint64_t first = offset / kPieceBytes; first < end; ++first) {
      if (has_piece_[first]) continue;
      std::uint64_t last = first + 1;
      while (last < end && !has_piece_[last] && (last - first) * kPieceBytes < SegmentCall::kMostBytes) ++last;
      const EntryRange range{first * kPieceBytes, std::min(size_, last * kPieceBytes)};
      fetch_(range).copy(bytes_ + range.begin, range.end - range.begin);
      for (std::uint64_t piece = first; piece < last; ++piece) has_piece_[piece] = true;
    }
    return {bytes_ + offset, size};
  }

 private:
  std::uint64_t size_;
  Fetch fetch_;
  char* bytes_;
  mutable std::mutex mutex_;
  mutable std::vector<bool> has_piece_;
};

std::unique_ptr<Blob> blob_of(std::string bytes) {
  const std::size_t size = bytes.size();
  return std::make_unique<FetchedBlob>(size, [whole = std::move(bytes)](EntryRange range) {
    return whole.substr(range.begin, range.end - range.begin);
  });
}

}  // namespace

void RemoteStore::connect(std::shared_ptr<const Remote> remote, const Manifest& manifest) {
  remote_ = std::move(remote);
  manifest_ = &manifest;
}

std::string RemoteStore::page(std::uint64_t number) const {
  const std::scoped_lock lock(mutex_);
  if (!pages_.contains(number)) {
    for (std::uint64_t next = number; std::string& bytes : remote_->ask(PagesCall{number}, {}))
      pages_[next++] = std::move(bytes);
  }
  return pages_[number];
}

std::unique_ptr<Blob> RemoteStore::open(const std::string& name) const {
  if (name.starts_with("versions/")) return blob_of(manifest_object_);
  const std::string_view own_name = std::string_view(name).substr(name.find('/') + 1);
  if (const auto found = std::ranges::find(manifest_->file_pages, own_name);
      name == file_page_path(std::string(own_name)) && found != manifest_->file_pages.end()) {
    return blob_of(page(found - manifest_->file_pages.begin()));
  }
  const auto found = std::ranges::find(manifest_->segments, own_name, &SegmentInfo::name);
  if (found == manifest_->segments.end()) refuse_use();
  const auto number = static_cast<std::uint64_t>(found - manifest_->segments.begin());
  return std::make_unique<FetchedBlob>(found->size_bytes, [remote = remote_, number](EntryRange bytes) {
    return remote->ask(SegmentCall{number, bytes}, {});
  });
}

}  // namespace skimdex
