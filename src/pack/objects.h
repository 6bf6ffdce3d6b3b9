// Reads and writes the objects in a pack's store.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <span>
#include <unordered_map>

#include "storage/store.h"

namespace skimdex::pack {

inline constexpr std::uint64_t kPackPieceBytes = 8 << 20;

/// A callback that returns a buffer of the given size.
using BufferProvider = std::function<char*(std::size_t bytes)>;

inline BufferProvider string_buffer(std::string& bytes) {
  return [&bytes](std::size_t size) { return bytes.assign(size, '\0').data(); };
}

/// Reads a pack's objects, and keeps a bounded number of them open. It is thread-safe.
class PackObjects {
 public:
  struct Bytes {
    std::shared_ptr<const storage::Blob> owner;
    std::string_view view;
  };

  /// A slot in which copy() remembers an object that it keeps open, so that later copies from it need no lock.
  using CachedBlob = std::atomic<const storage::Blob*>;

  explicit PackObjects(std::shared_ptr<storage::Store> store) : store_(std::move(store)) {}

  [[nodiscard]] storage::Store& store() const { return *store_; }
  [[nodiscard]] std::uint64_t size(const std::string& object) const { return open(object, 0)->size(); }
  /// Returns a range of an object. Throws ErrorCode::kDamaged if the object is too short.
  [[nodiscard]] Bytes read(const std::string& object, std::uint64_t offset, std::uint64_t size) const;
  /// Like read(), but copies into the caller's buffer. Use it for a range that is unlikely to be read again.
  std::string_view copy(const std::string& object, CachedBlob& cached_blob, std::uint64_t offset, std::uint64_t size,
                        const BufferProvider& get_buffer) const;

 private:
  std::shared_ptr<const storage::Blob> open(const std::string& object, std::uint64_t bytes_to_read) const;

  std::shared_ptr<storage::Store> store_;
  mutable std::mutex mutex_;
  mutable std::unordered_map<std::string, std::shared_ptr<const storage::Blob>> open_;
  /// Owns the blobs that the CachedBlob slots point to.
  mutable std::vector<std::shared_ptr<const storage::Blob>> pinned_;
  mutable std::uint64_t fetched_bytes_ = 0;
};

/// Creates objects in a store, and deletes them on destruction unless keep(true) was called.
class NewObjects {
 public:
  explicit NewObjects(storage::Store& store) : store_(store) {}
  NewObjects(const NewObjects&) = delete;
  NewObjects& operator=(const NewObjects&) = delete;
  ~NewObjects();

  /// Starts an object, and returns its name and its upload. Names are unique, and sort by time of creation.
  std::pair<std::string, std::unique_ptr<storage::Upload>> start(std::string_view folder, std::string_view suffix);
  void publish(const std::string& object, storage::Upload& upload);
  std::string write(std::string_view folder, std::string_view suffix, std::initializer_list<std::string_view> parts);

  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  void keep(bool is_kept) { is_kept_ = is_kept; }

 private:
  storage::Store& store_;
  std::vector<std::string> names_;
  bool is_kept_ = false;
};

/// Deletes objects. It stops silently at the first error, and leaves the rest to compaction.
void discard_objects(storage::Store& store, std::span<const std::string> objects);

}  // namespace skimdex::pack
