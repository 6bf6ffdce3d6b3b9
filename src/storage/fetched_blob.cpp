#include "storage/fetched_blob.h"

#include <sys/mman.h>

#include <mutex>

#include "net/per_process.h"

namespace skimdex::storage {
namespace {

class FetchedBlob final : public Blob {
 public:
  FetchedBlob(std::uint64_t size, std::uint64_t piece_bytes, std::uint64_t max_bytes,
              std::function<std::string(EntryRange)> fetch)
      : size_(size),
        piece_bytes_(piece_bytes),
        max_bytes_(max_bytes),
        fetch_(std::move(fetch)),
        bytes_(static_cast<char*>(
            ::mmap(nullptr, size + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))) {
    if (bytes_ == MAP_FAILED) fail_errno("find memory for", "a part of the index");
    has_piece_.resize(size / piece_bytes + 1);
  }
  FetchedBlob(const FetchedBlob&) = delete;
  FetchedBlob& operator=(const FetchedBlob&) = delete;
  ~FetchedBlob() override { ::munmap(bytes_, size_ + 1); }

  [[nodiscard]] std::uint64_t size() const override { return size_; }

  [[nodiscard]] std::string_view read(std::uint64_t offset, std::uint64_t size) const override {
    const std::scoped_lock lock(mutex_.get());
    const std::uint64_t end = (offset + size + piece_bytes_ - 1) / piece_bytes_;
    for (std::uint64_t first = offset / piece_bytes_; first < end; ++first) {
      if (has_piece_[first]) continue;
      std::uint64_t last = first + 1;
      while (last < end && !has_piece_[last] && (last - first) * piece_bytes_ < max_bytes_) ++last;
      const EntryRange range{first * piece_bytes_, std::min(size_, last * piece_bytes_)};
      fetch_(range).copy(bytes_ + range.begin, range.end - range.begin);
      for (std::uint64_t piece = first; piece < last; ++piece) has_piece_[piece] = true;
    }
    return {bytes_ + offset, size};
  }

 private:
  std::uint64_t size_;
  std::uint64_t piece_bytes_;
  std::uint64_t max_bytes_;
  std::function<std::string(EntryRange)> fetch_;
  char* bytes_;
  /// The mutex is held during a request, so a forked child would probably find a shared one locked.
  net::PerProcess<std::mutex> mutex_;
  mutable std::vector<bool> has_piece_;
};

}  // namespace

std::unique_ptr<Blob> fetched_blob(std::uint64_t size, std::uint64_t piece_bytes, std::uint64_t max_bytes,
                                   std::function<std::string(EntryRange bytes)> fetch) {
  return std::make_unique<FetchedBlob>(size, piece_bytes, max_bytes, std::move(fetch));
}

}  // namespace skimdex::storage
